// The 16-bit floats of the simulators' ALUs.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace virtual_gpu {

// An f16. It computes as a double, in which a sum, a product or a fused pair of them rounds to the same f16.
struct Half {
  uint16_t bits;

  Half() = default;
  Half(float value) : bits(std::bit_cast<uint16_t>(static_cast<_Float16>(value))) {}
  Half(double value) : Half(roundToOdd(value)) {}
  operator double() const { return static_cast<float>(std::bit_cast<_Float16>(bits)); }

  // Keeps in the last bit whether anything was lost, so that rounding again is the same as rounding once.
  static float roundToOdd(double value) {
    const float near = static_cast<float>(value);
    const uint32_t towardZero = std::bit_cast<uint32_t>(near) - (std::fabs(near) > std::fabs(value));
    return std::bit_cast<float>(towardZero | (near != value));
  }
};

// A bf16, which always rounds to nearest.
struct Bfloat {
  uint16_t bits;

  Bfloat() = default;
  Bfloat(double value) {
    const auto wide = std::bit_cast<uint32_t>(Half::roundToOdd(value));
    bits = std::isnan(value) ? wide >> 16 | 0x40 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace virtual_gpu
