// Handles and their modes, versions, the words for a status, and the calls that only copy.
#include "libraries/cublas/handle.h"

#include <algorithm>
#include <optional>

#include "libraries/common/launch.h"

namespace ferry::cublas {
namespace {

void create(cublasHandle_t* handle) {
  given(handle) = nullptr;
  *handle = new Handle{implicitContext()};
}

// The manual promises that this waits for the device. It must succeed even if the device is gone.
void destroy(cublasHandle_t handle) {
  require(handle, CUBLAS_STATUS_NOT_INITIALIZED);
  cuCtxSynchronize_v2(handle->context);
  delete handle;
}

template <class T, T Handle::* field>
void getField(cublasHandle_t handle, T* value) {
  T stored = use(handle).*field;
  given(value) = stored;
}

template <class T, T Handle::* field, int kLimit>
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

int versionPart(libraryPropertyType part) {
  const int parts[] = {kLibraryVersion / 10000, kLibraryVersion / 100 % 100, kLibraryVersion % 100};
  return parts[part];
}

void getVersion(cublasHandle_t, int* version) { given(version) = kLibraryVersion; }

void getProperty(int part, int* value) {
  require(part >= MAJOR_VERSION && part <= PATCH_LEVEL);
  given(value) = versionPart(static_cast<libraryPropertyType>(part));
}

size_t runtimeVersion() { return 1000 * versionPart(MAJOR_VERSION) + 10 * versionPart(MINOR_VERSION); }

struct StatusText {
  cublasStatus_t status;
  const char *name, *description;
};

#define FERRY_STATUS(name, description) {CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, description}
constexpr StatusText kStatusTexts[] = {
    FERRY_STATUS(SUCCESS, "success"),
    FERRY_STATUS(NOT_INITIALIZED, "there is no handle, or no device to make one on"),
    FERRY_STATUS(ALLOC_FAILED, "out of memory"),
    FERRY_STATUS(INVALID_VALUE, "an argument is invalid"),
    FERRY_STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs"),
    FERRY_STATUS(MAPPING_ERROR, "a copy to or from the device failed"),
    FERRY_STATUS(EXECUTION_FAILED, "a kernel could not run"),
    FERRY_STATUS(INTERNAL_ERROR, "the library failed"),
    FERRY_STATUS(NOT_SUPPORTED, "the call, or its types, are not supported"),
    FERRY_STATUS(LICENSE_ERROR, "the call needs a licence"),
};

template <const char* StatusText::* field>
const char* textOf(cublasStatus_t status) {
  const StatusText* found = std::ranges::find(kStatusTexts, status, &StatusText::status);
  return found == std::end(kStatusTexts) ? "unknown status" : found->*field;
}

void copyMatrixIn(Size rows, Size columns, Size elementBytes, CUdeviceptr source, Size sourceLead, CUdeviceptr target,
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
void copyMatrix(Size rows, Size columns, Size elementBytes, CUdeviceptr source, Size sourceLead, CUdeviceptr target,
                Size targetLead, Stream... stream) {
  copyMatrixIn(rows, columns, elementBytes, source, sourceLead, target, targetLead, std::optional<CUstream>(stream...));
}

template <class... Stream>
void copyVector(Size length, Size elementBytes, CUdeviceptr source, Size sourceStep, CUdeviceptr target,
                Size targetStep, Stream... stream) {
  bool isDense = sourceStep == 1 && targetStep == 1;
  copyMatrix(isDense ? length : 1, isDense ? 1 : length, elementBytes, source, sourceStep, target, targetStep,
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

FERRY_SIZED_CALL(cublasGetMatrix, copyMatrix<>)
FERRY_SIZED_CALL(cublasSetMatrix, copyMatrix<>)
FERRY_SIZED_CALL(cublasGetMatrixAsync, copyMatrix<CUstream>)
FERRY_SIZED_CALL(cublasSetMatrixAsync, copyMatrix<CUstream>)
FERRY_SIZED_CALL(cublasGetVector, copyVector<>)
FERRY_SIZED_CALL(cublasSetVector, copyVector<>)
FERRY_SIZED_CALL(cublasGetVectorAsync, copyVector<CUstream>)
FERRY_SIZED_CALL(cublasSetVectorAsync, copyVector<CUstream>)

}  // namespace ferry::cublas
