// The calls that mark a region for a profiler. None can be attached, so they do what NVIDIA's do without one.
#include "driver/api/api.h"
#include "driver/core/context.h"

namespace ferry::driver {

void api::profilerInitialize(const char*, const char*, int) {
  refuse(CUDA_ERROR_NOT_SUPPORTED, "CUDA no longer has the command-line profiler that this call set up");
}

void api::profilerStart() { currentContext(); }

void api::profilerStop() { currentContext(); }

}  // namespace ferry::driver
