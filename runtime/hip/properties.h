#pragma once

#include "runtime/device.h"

namespace ferry::runtime::hip {

// A version is a sum of multiples of these, and a patch level.
inline constexpr int kMajor = 10'000'000, kMinor = 100'000;
int runtimeVersion();

// Throws, with the reason, for a device that cannot run Ferry's kernels.
DeviceInfo readProperties(int ordinal);

}  // namespace ferry::runtime::hip
