// The runtime's errors. Inside the library a failure is a thrown cudaError_t, which `enter` turns into the result.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cuda_runtime_api.h>

namespace ferry::cudart {

// Each library defines its own: 11080, 12090 or 13000.
extern const int kRuntimeVersion;
inline bool isBefore12() { return kRuntimeVersion < 12000; }
inline bool isBefore13() { return kRuntimeVersion < 13000; }

// The runtime gives each of the driver's errors the driver's number.
inline cudaError_t toRuntime(CUresult result) { return static_cast<cudaError_t>(result); }

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw error;
}

inline void check(CUresult result) { require(result == CUDA_SUCCESS, toRuntime(result)); }

// What a pointer argument points to, which must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Keeps a failure for this thread's cudaGetLastError, and returns its argument.
cudaError_t remember(cudaError_t status);

// Deferred errors. Many programs never check <<<...>>>, since on NVIDIA's GPUs their kernels always load. If Ferry
// cannot load or translate one, they would read stale memory as its result. So the error is also kept for the next
// synchronising call, unless the program fetches it first.
//
// `status` is that of a launch, and is returned.
cudaError_t deferIfUntranslated(cudaError_t status);
// `status` is that of a synchronising call. If it is success, a deferred error takes its place.
cudaError_t orDeferredError(cudaError_t status);
// The same for a query. A loop that polls until success would swallow the error, so it is also kept for the above.
cudaError_t orDeferredErrorOnce(cudaError_t status);

}  // namespace ferry::cudart
