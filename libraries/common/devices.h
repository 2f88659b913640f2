// For the calls that take a list of devices, and work on others than the calling thread's.
#pragma once

#include "libraries/common/calls.h"
#include "libraries/common/operands.h"

namespace ferry::libraries {

struct Device {
  int number;
  CUcontext context;  // The primary one, which is kept until the process ends, as the runtime keeps it.
};

inline int deviceCount() {
  int count = 0;
  check(cuInit(0), Cause::NotInitialized);
  check(cuDeviceGetCount(&count), Cause::NotInitialized);
  return count;
}

inline bool isDevice(int number) { return number >= 0 && number < deviceCount(); }

inline Device retainDevice(int number) {
  Device device{number, nullptr};
  check(cuDevicePrimaryCtxRetain(&device.context, number), Cause::NotInitialized);
  return device;
}

class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { check(cuCtxPushCurrent(context), Cause::NotInitialized); }
  ContextScope(const ContextScope&) = delete;
  ~ContextScope() {
    CUcontext popped = nullptr;
    cuCtxPopCurrent(&popped);
  }
};

// Runs of bytes that start `pitch` apart, on the host or on any device.
struct Runs {
  Address first;
  size_t pitch;
};

// On the current context's default stream.
inline void copyRuns(Runs from, Runs to, size_t bytes, size_t count) {
  constexpr size_t kLongestPitch = INT32_MAX;
  if (bytes == 0 || count == 0) return;
  if (count == 1 || from.pitch > kLongestPitch || to.pitch > kLongestPitch) {
    for (size_t i = 0; i < count; ++i) check(cuMemcpy(to.first + i * to.pitch, from.first + i * from.pitch, bytes));
    return;
  }
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = from.first,
                           .srcPitch = from.pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = to.first,
                           .dstPitch = to.pitch,
                           .WidthInBytes = bytes,
                           .Height = count};
  check(cuMemcpy2DUnaligned(&copy));
}

}  // namespace ferry::libraries
