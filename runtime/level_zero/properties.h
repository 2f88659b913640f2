// What a Level Zero device says about itself.
#pragma once

#include "runtime/device.h"
#include "runtime/level_zero/api.h"
#include "runtime/level_zero/intel_gpus.h"

namespace ferry::runtime::level_zero {

struct Properties {
  DeviceInfo info;
  IntelGpu gpu;                 // The defaults, for a device that is no Intel GPU.
  uint32_t queueGroup = 0;      // One that both computes and copies.
  uint32_t copyQueueGroup = 0;  // The copy engine's, or the same.
  ze_command_queue_flags_t queueFlags = 0;
  uint64_t maxAllocationBytes = 0;  // A larger allocation must ask for relaxed limits.
  double nanosecondsPerTick = 0;
  uint32_t timestampBits = 64;
  // Intel's GPU driver keeps one address for a physical allocation, and reports success for a second.
  bool mapsMemoryTwice = false;
  bool reachesSystemMemory = false;  // All of the process's, so that there is nothing to do to register some.
  bool importsHostMemory = false;
  // A discrete GPU's driver moves every managed allocation to the GPU at each launch, and back when the host faults on
  // it. Until then a system call cannot use it. So one of up to this size is host memory instead.
  uint64_t largestManagedOnHost = 0;
};

// Throws, with the reason, for a device that cannot run Ferry's kernels.
Properties readProperties(ze_driver_handle_t driver, ze_device_handle_t device, ze_context_handle_t context);

}  // namespace ferry::runtime::level_zero
