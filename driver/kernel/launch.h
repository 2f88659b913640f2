// The command that launches a kernel.
#pragma once

#include "driver/kernel/function.h"
#include "driver/stream/stream.h"

namespace ferry::driver {

struct Launch {
  std::shared_ptr<Function> function;
  abi::Dim3 grid, block;
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::byte> parameters;  // At PTX's own offsets.
  bool cooperative = false;
  Hints hints;
};

// Checks a launch's shape, and copies its parameters from `kernelParams` or `extra`. They take over `storage`.
Launch prepareLaunch(std::shared_ptr<Function> function, abi::Dim3 grid, abi::Dim3 block, uint32_t dynamicSharedBytes,
                     void** kernelParams, void** extra, std::vector<std::byte> storage = {});

// Takes in an attribute that a launch and a kernel node can both have.
void setLaunchAttribute(Launch& launch, CUlaunchAttributeID id, const CUlaunchAttributeValue& value);

void queueWork(Stream& stream, const Launch& launch);
// For a grid that another has launched. Returns whether it may write launches of its own to `children`.
bool queueChild(Stream& stream, const Launch& launch, Address children);

}  // namespace ferry::driver
