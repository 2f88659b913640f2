// Turns a function into a cuSPARSE call.
#pragma once

#include "libraries/common/launch.h"
#include "libraries/cusparse/arguments.h"
#include "libraries/cusparse/types.h"

struct cusparseContext {
  CUcontext context;
  CUstream stream = nullptr;
  cusparsePointerMode_t pointerMode = CUSPARSE_POINTER_MODE_HOST;
};

namespace ferry::cusparse {

extern const int kLibraryVersion;  // Each library defines its own.

using Handle = cusparseHandle_t;
using Type = cudaDataType;
using Operation = cusparseOperation_t;

constexpr cusparseStatus_t statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CUSPARSE_STATUS_INVALID_VALUE;
    case Cause::NotSupported: return CUSPARSE_STATUS_NOT_SUPPORTED;
    case Cause::NotInitialized: return CUSPARSE_STATUS_NOT_INITIALIZED;
    case Cause::OutOfMemory: return CUSPARSE_STATUS_ALLOC_FAILED;
    case Cause::ExecutionFailed: return CUSPARSE_STATUS_EXECUTION_FAILED;
    case Cause::Internal: break;
  }
  return CUSPARSE_STATUS_INTERNAL_ERROR;
}

// Checks a handle, and gives its context to a thread that has none.
cusparseContext& use(Handle handle);

// A call's query of its size. `Before` are the parameters between the handle and the result.
template <class... Before>
struct Query {
  static void bytes(Handle handle, Before..., size_t* result) {
    use(handle);
    given(result) = kTokenBytes;
  }
};

}  // namespace ferry::cusparse

// A function may leave out the last parameters of its call, if it needs none of them.
#define FERRY_CALL(name, ...) FERRY_EXPORT(cusparse##name, Entry<statusOf, __VA_ARGS__>::call)
