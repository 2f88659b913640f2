// Handles, versions, and the words for a status.
#include "libraries/cusparse/entry.h"

namespace ferry::cusparse {
namespace {

void create(Handle* handle) {
  given(handle) = nullptr;
  *handle = new cusparseContext{implicitContext()};
}

void setStream(Handle handle, CUstream stream) { use(handle).stream = stream; }
void getStream(Handle handle, CUstream* stream) { given(stream) = use(handle).stream; }
void getPointerMode(Handle handle, cusparsePointerMode_t* mode) { given(mode) = use(handle).pointerMode; }

void setPointerMode(Handle handle, cusparsePointerMode_t mode) {
  require(mode == CUSPARSE_POINTER_MODE_HOST || mode == CUSPARSE_POINTER_MODE_DEVICE);
  use(handle).pointerMode = mode;
}

struct StatusText {
  const char *name, *description;
};

// In the order of their values.
#define FERRY_STATUS(name, description) {"CUSPARSE_STATUS_" #name, description}
constexpr StatusText kStatusTexts[] = {
    FERRY_STATUS(SUCCESS, "success"),
    FERRY_STATUS(NOT_INITIALIZED, "there is no handle, or no device to make one on"),
    FERRY_STATUS(ALLOC_FAILED, "out of memory"),
    FERRY_STATUS(INVALID_VALUE, "an argument is invalid"),
    FERRY_STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs"),
    FERRY_STATUS(MAPPING_ERROR, "a copy to or from the device failed"),
    FERRY_STATUS(EXECUTION_FAILED, "a kernel could not run"),
    FERRY_STATUS(INTERNAL_ERROR, "the library failed"),
    FERRY_STATUS(MATRIX_TYPE_NOT_SUPPORTED, "the call takes only general matrices"),
    FERRY_STATUS(ZERO_PIVOT, "a pivot is zero"),
    FERRY_STATUS(NOT_SUPPORTED, "the call, or its types or formats, are not supported"),
    FERRY_STATUS(INSUFFICIENT_RESOURCES, "the result is too large for its indices"),
};

template <const char* StatusText::* field>
const char* textOf(unsigned status) {
  return status < std::size(kStatusTexts) ? kStatusTexts[status].*field : "unknown status";
}

}  // namespace

cusparseContext& use(Handle handle) {
  require(handle);
  bindContextIfNone(handle->context);
  return *handle;
}

FERRY_CALL(Create, create)
FERRY_CALL(Destroy, destroy<cusparseContext>)
FERRY_CALL(SetStream, setStream)
FERRY_CALL(GetStream, getStream)
FERRY_CALL(SetPointerMode, setPointerMode)
FERRY_CALL(GetPointerMode, getPointerMode)
FERRY_CALL(GetVersion, getVersionWithHandle<kLibraryVersion>)
FERRY_CALL(GetProperty, getVersionPart<kLibraryVersion>)
FERRY_EXPORT(cusparseGetErrorName, textOf<&StatusText::name>)
FERRY_EXPORT(cusparseGetErrorString, textOf<&StatusText::description>)

}  // namespace ferry::cusparse
