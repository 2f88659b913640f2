// What decides which of a product's kernels suit the current device.
#pragma once

namespace ferry::libraries {

struct DeviceTraits {
  // Whether `mma` runs on matrix units. Where Ferry must imitate it, multiply-adds are many times faster.
  bool hasMatrixUnits, hasTf32Units;
  bool holdsLargeTile;  // That takes 128 sums, and about as many other registers, in each lane.
  int multiprocessors;
};

DeviceTraits currentDeviceTraits();

}  // namespace ferry::libraries
