// A thread's registers lie in one array of bytes: the general ones, and then each of the architecture's.
#pragma once

#include <cstdint>

namespace xe {

inline constexpr unsigned kMaxLanes = 32;
inline constexpr uint32_t kMaxRegisters = 256, kMaxRegisterBytes = 64, kWordBytes = 4;

// Where each kind starts.
enum RegisterFile : uint32_t {
  kGeneral = 0,                                       // r0
  kAccumulators = kMaxRegisters * kMaxRegisterBytes,  // acc0
  kFlags = kAccumulators + 8 * kMaxRegisterBytes,     // f0
  kAddresses = kFlags + kMaxRegisterBytes,            // a0
  kControl = kAddresses + kMaxRegisterBytes,          // cr0
  kState = kControl + kMaxRegisterBytes,              // sr0
  kChannelEnables = kState + kMaxRegisterBytes,       // ce0
  kTimestamps = kChannelEnables + kMaxRegisterBytes,  // tm0
  kMessageControl = kTimestamps + kMaxRegisterBytes,  // msg0
  kRegisterSpaceBytes = kMessageControl + kMaxRegisterBytes,
};

// The bits of cr0.0.
struct Control {
  static constexpr uint32_t kAlternativeFloats = 1 << 0;
  static constexpr unsigned kRoundingShift = 4;  // To nearest, up, down or toward zero.
  static constexpr uint32_t kKeepDoubleSubnormals = 1 << 6, kKeepFloatSubnormals = 1 << 7,
                            kKeepHalfSubnormals = 1 << 10;
  static constexpr uint32_t kKeepSubnormals = kKeepDoubleSubnormals | kKeepFloatSubnormals | kKeepHalfSubnormals;
  static constexpr uint32_t kRoundToIntegers = 1 << 12;  // Else a conversion to an integer truncates.
};

}  // namespace xe
