// A cubin that NVIDIA's tools make under `ferry run` gets one more section, with what it was made from. It stays a
// cubin that NVIDIA's driver loads. Users keep these in their programs, so the format must not change.
#pragma once

#include <cstdint>

namespace ferry::abi {

// It holds each source as its size, and then its bytes: PTX, a fatbin, a host object or another such cubin.
inline constexpr char kCubinSourcesSection[] = ".ferry.sources";
using CubinSourceSize = uint64_t;

}  // namespace ferry::abi
