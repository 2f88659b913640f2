// Tables of roots of unity.
#pragma once

#include <complex>
#include <numbers>
#include <vector>

#include "libraries/common/device_buffer.h"
#include "libraries/cufft/arrays.h"

namespace ferry::cufft {

using Roots = std::vector<std::complex<double>>;

// e^(-2 pi i k / length). The angle needs more than a double's precision, if the root is to have all of it.
inline std::complex<double> rootOfUnity(Size k, Size length) {
  const long double turns = static_cast<long double>(k % length) / static_cast<long double>(length);
  return std::complex<double>(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns));
}

inline DeviceBuffer upload(const Roots& roots, Precision precision) {
  if (precision == Precision::F64) return DeviceBuffer(roots);
  return DeviceBuffer(std::vector<std::complex<float>>(roots.begin(), roots.end()));
}

}  // namespace ferry::cufft
