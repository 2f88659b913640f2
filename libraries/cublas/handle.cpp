// Handles and their modes, and the calls that only copy.
#include "libraries/cublas/handle.h"

#include <optional>

#include "libraries/common/launch.h"
#include "libraries/cublas/about.h"

namespace ferry::cublas {
namespace {

void create(cublasHandle_t* handle) {
  given(handle) = nullptr;
  *handle = new Handle{{}, implicitContext()};
}

// The manual promises that this waits for the device. It must succeed even if the device is gone.
void destroy(cublasHandle_t handle) {
  require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
  cuCtxSynchronize_v2(handle->context);
  delete handle;
}

template <class T, auto field>
void getField(cublasHandle_t handle, T* value) {
  T stored = use(handle).*field;
  given(value) = stored;
}

template <class T, auto field, int kLimit>
void setField(cublasHandle_t handle, T value) {
  Handle& checked = use(handle);
  require(value >= 0 && value <= kLimit);
  checked.*field = value;
}

constexpr int kAllMathModes = 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION - 1;

void setWorkspace(cublasHandle_t handle, CUdeviceptr workspace, size_t bytes) {
  constexpr size_t kAlignment = 256;
  Handle& blas = use(handle);
  require(workspace % kAlignment == 0);
  blas.workspace = workspace;
  blas.workspaceBytes = workspace ? bytes : 0;
}

// A workspace serves one stream, so this takes it away.
void setStream(cublasHandle_t handle, CUstream stream) {
  setWorkspace(handle, 0, 0);
  handle->stream = stream;
}

void getVersion(cublasHandle_t, int* version) { given(version) = kLibraryVersion; }

void transferIn(Size rows, Size columns, Size elementBytes, CUdeviceptr source, Size sourceLead, CUdeviceptr target,
                Size targetLead, std::optional<CUstream> stream) {
  require(rows >= 0 && columns >= 0 && elementBytes > 0 && sourceLead > 0 && targetLead > 0);
  if (rows == 0 || columns == 0) return;
  implicitContext();
  auto bytes = [&](Size elements) { return static_cast<size_t>(elements * elementBytes); };
  CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                     .srcDevice = source,
                     .srcPitch = bytes(columns == 1 ? rows : sourceLead),
                     .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                     .dstDevice = target,
                     .dstPitch = bytes(columns == 1 ? rows : targetLead),
                     .WidthInBytes = bytes(rows),
                     .Height = static_cast<size_t>(columns)};
  check(stream ? cuMemcpy2DAsync(&copy, *stream) : cuMemcpy2DUnaligned(&copy), CUBLAS_STATUS_MAPPING_ERROR);
}

// `Stream` is one CUstream, or nothing for the calls that block.
template <class... Stream>
void transferMatrix(Size rows, Size columns, Size elementBytes, CUdeviceptr source, Size sourceLead, CUdeviceptr target,
                    Size targetLead, Stream... stream) {
  transferIn(rows, columns, elementBytes, source, sourceLead, target, targetLead, std::optional<CUstream>(stream...));
}

template <class... Stream>
void transferVector(Size length, Size elementBytes, CUdeviceptr source, Size sourceStep, CUdeviceptr target,
                    Size targetStep, Stream... stream) {
  bool isDense = sourceStep == 1 && targetStep == 1;
  transferMatrix(isDense ? length : 1, isDense ? 1 : length, elementBytes, source, sourceStep, target, targetStep,
                 stream...);
}

}  // namespace

Handle& use(cublasHandle_t handle) {
  require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
  bindContextIfNone(handle->context);
  return *handle;
}

FERRY_CALL(cublasCreate_v2, create)
FERRY_CALL(cublasDestroy_v2, destroy)
FERRY_CALL(cublasGetStream_v2, getField<CUstream, &Handle::stream>)
FERRY_CALL(cublasSetStream_v2, setStream)
FERRY_CALL(cublasSetWorkspace_v2, setWorkspace)

#define FERRY_MODE(name, field, limit)                                           \
  FERRY_CALL(cublasGet##name, getField<decltype(Handle::field), &Handle::field>) \
  FERRY_CALL(cublasSet##name, setField<decltype(Handle::field), &Handle::field, limit>)
FERRY_MODE(PointerMode_v2, pointerMode, CUBLAS_POINTER_MODE_DEVICE)
FERRY_MODE(MathMode, mathMode, kAllMathModes)
FERRY_MODE(AtomicsMode, atomicsMode, CUBLAS_ATOMICS_ALLOWED)
FERRY_MODE(SmCountTarget, multiprocessorTarget, INT32_MAX)

FERRY_CALL(cublasGetVersion_v2, getVersion)
FERRY_CALL(cublasGetProperty, getProperty)
FERRY_EXPORT(cublasGetCudartVersion, runtimeVersion)
FERRY_EXPORT(cublasGetStatusName, textOf<&StatusText::name>)
FERRY_EXPORT(cublasGetStatusString, textOf<&StatusText::description>)

FERRY_SIZED_CALL(cublasGetMatrix, transferMatrix<>)
FERRY_SIZED_CALL(cublasSetMatrix, transferMatrix<>)
FERRY_SIZED_CALL(cublasGetMatrixAsync, transferMatrix<CUstream>)
FERRY_SIZED_CALL(cublasSetMatrixAsync, transferMatrix<CUstream>)
FERRY_SIZED_CALL(cublasGetVector, transferVector<>)
FERRY_SIZED_CALL(cublasSetVector, transferVector<>)
FERRY_SIZED_CALL(cublasGetVectorAsync, transferVector<CUstream>)
FERRY_SIZED_CALL(cublasSetVectorAsync, transferVector<CUstream>)

}  // namespace ferry::cublas
