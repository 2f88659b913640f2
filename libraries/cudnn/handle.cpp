// Handles and versions.
#include "libraries/cudnn/handle.h"

#include <library_types.h>

#include <memory>

#include "libraries/common/launch.h"
#include "libraries/cudnn/blas.h"

namespace ferry::cudnn {
namespace {

void createHandle(cudnnHandle_t* handle) {
  given(handle) = nullptr;
  auto created = std::make_unique<Handle>(implicitContext());
  checkBlas(cublasCreate_v2(&created->blas));
  *handle = created.release();
}

// The manual promises that this waits for the device, as cuBLAS's call does.
void destroyHandle(cudnnHandle_t handle) {
  if (handle) cublasDestroy_v2(handle->blas);
  delete handle;
}

void setStream(cudnnHandle_t handle, CUstream stream) {
  checkBlas(cublasSetStream_v2(given(handle).blas, stream));
  handle->stream = stream;
}

void getStream(cudnnHandle_t handle, CUstream* stream) { given(stream) = given(handle).stream; }

// It reports overflows in the persistent mode of batch normalisation, which here has none of its own.
void queryRuntimeError(cudnnHandle_t handle, cudnnStatus_t* status, int mode) {
  constexpr int kBlocking = 2;
  const Handle& dnn = use(handle);
  require(status != nullptr);
  if (upTo(kBlocking, mode) == kBlocking) check(cuStreamSynchronize(dnn.stream));
  *status = CUDNN_STATUS_SUCCESS;
}

void getProperty(int part, int* value) {
  constexpr int kParts[] = {kLibraryVersion / 10000, kLibraryVersion / 100 % 100, kLibraryVersion % 100};
  given(value) = kParts[upTo<int>(PATCH_LEVEL, part)];
}

size_t libraryVersion() { return kLibraryVersion; }
size_t runtimeVersion() { return 12090; }
size_t newestDeviceVersion() { return 1200; }

// All parts are in one file, so their versions agree.
void checkVersion() {}

}  // namespace

Handle& use(cudnnHandle_t handle) {
  bindContextIfNone(given(handle).context);
  return *handle;
}

FERRY_CALL(cudnnCreate, createHandle)
FERRY_CALL(cudnnDestroy, destroyHandle)
FERRY_CALL(cudnnSetStream, setStream)
FERRY_CALL(cudnnGetStream, getStream)
FERRY_CALL(cudnnQueryRuntimeError, queryRuntimeError)
FERRY_CALL(cudnnGetProperty, getProperty)
FERRY_EXPORT(cudnnGetVersion, libraryVersion)
FERRY_EXPORT(cudnnGetCudartVersion, runtimeVersion)
FERRY_EXPORT(cudnnGetMaxDeviceVersion, newestDeviceVersion)
FERRY_CALL(cudnnGraphVersionCheck, checkVersion)
FERRY_CALL(cudnnOpsVersionCheck, checkVersion)
FERRY_CALL(cudnnCnnVersionCheck, checkVersion)
FERRY_CALL(cudnnAdvVersionCheck, checkVersion)

}  // namespace ferry::cudnn
