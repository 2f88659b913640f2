// The sparse solvers' handle, and their checks of a matrix.
#include "libraries/cusolver/sparse/calls.h"

namespace ferry::cusolver::sparse {
namespace {

void create(SpHandle* handle) {
  given(handle) = nullptr;
  *handle = new cusolverSpContext{implicitContext()};
}

cusolverSpContext& checked(SpHandle handle) {
  require(handle, Cause::NotInitialized);
  return *handle;
}

void release(SpHandle handle) { delete &checked(handle); }
void setStream(SpHandle handle, CUstream stream) { checked(handle).stream = stream; }
void getStream(SpHandle handle, CUstream* stream) { given(stream) = checked(handle).stream; }

}  // namespace

Memory memoryOf(SpHandle handle, Place place) {
  bindContextIfNone(checked(handle).context);
  return {place == Place::Device, handle->stream};
}

int baseOf(Descriptor descriptor) {
  require(given(descriptor).kind == CUSPARSE_MATRIX_TYPE_GENERAL, CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  return descriptor->indexBase;
}

Pattern readPattern(const Memory& memory, Descriptor descriptor, CsrArrays arrays) {
  require(arrays.rows > 0 && arrays.columns > 0);
  arrays.base = baseOf(descriptor);
  return readPattern(memory, arrays);
}

FERRY_CALL(SpCreate, create)
FERRY_CALL(SpDestroy, release)
FERRY_CALL(SpSetStream, setStream)
FERRY_CALL(SpGetStream, getStream)

}  // namespace ferry::cusolver::sparse
