#include "devicelib/library.h"

#include "support/embed.h"

FERRY_EMBED(uint32_t, kDevicelib, FERRY_DEVICELIB_FILE);
FERRY_EMBED(uint32_t, kIntelGpu, FERRY_INTEL_GPU_FILE);
FERRY_EMBED(char, kSystemCalls, FERRY_SYSTEM_CALLS_FILE);
FERRY_EMBED(char, kDeviceRuntime, FERRY_DEVICE_RUNTIME_FILE);

namespace ferry::devicelib {

std::span<const uint32_t> library() { return {+kDevicelibBegin, +kDevicelibEnd}; }

std::span<const uint32_t> libraryForIntelGpus() { return {+kIntelGpuBegin, +kIntelGpuEnd}; }

std::string_view systemCalls() { return {+kSystemCallsBegin, +kSystemCallsEnd}; }

std::string_view deviceRuntime() { return {+kDeviceRuntimeBegin, +kDeviceRuntimeEnd}; }

}  // namespace ferry::devicelib
