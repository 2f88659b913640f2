// Turns a function into a cuFFT call.
#pragma once

#include "libraries/common/calls.h"
#include "libraries/cufft/types.h"

namespace ferry::cufft {

using namespace libraries;

// Each library defines its own, as 1000 major + 100 minor + patch.
extern const int kLibraryVersion;

constexpr cufftResult statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CUFFT_INVALID_VALUE;
    case Cause::NotSupported: return CUFFT_NOT_SUPPORTED;
    case Cause::NotInitialized: return CUFFT_SETUP_FAILED;
    case Cause::OutOfMemory: return CUFFT_ALLOC_FAILED;
    case Cause::ExecutionFailed: return CUFFT_EXEC_FAILED;
    case Cause::Internal: break;
  }
  return CUFFT_INTERNAL_ERROR;
}

}  // namespace ferry::cufft

#define FERRY_CALL(name, ...) FERRY_EXPORT(name, Entry<statusOf, __VA_ARGS__>::call)
