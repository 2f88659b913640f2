// Turns a function into a cuBLAS call.
#pragma once

#include <type_traits>

#include "libraries/common/calls.h"
#include "libraries/cublas/dense/views.h"
#include "libraries/cublas/types.h"

namespace ferry::cublas {

static_assert(!std::is_same_v<Stride, Size>);

constexpr cublasStatus_t statusOf(Cause cause) {
  switch (cause) {
    case Cause::InvalidValue: return CUBLAS_STATUS_INVALID_VALUE;
    case Cause::NotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
    case Cause::NotInitialized: return CUBLAS_STATUS_NOT_INITIALIZED;
    case Cause::OutOfMemory: return CUBLAS_STATUS_ALLOC_FAILED;
    case Cause::ExecutionFailed: return CUBLAS_STATUS_EXECUTION_FAILED;
    case Cause::Internal: break;
  }
  return CUBLAS_STATUS_INTERNAL_ERROR;
}

// As Entry, for a call that takes each Size as an Int.
template <auto function, class Int>
struct SizedEntry;

template <class... Parameters, void (*function)(Parameters...), class Int>
struct SizedEntry<function, Int> {
  static cublasStatus_t call(std::conditional_t<std::is_same_v<Parameters, Size>, Int, Parameters>... arguments) {
    return runCall<statusOf>([&] { function(arguments...); });
  }
};

}  // namespace ferry::cublas

#define FERRY_CALL(name, ...) FERRY_EXPORT(name, SizedEntry<__VA_ARGS__, int>::call)
#define FERRY_CALL_64(name, ...) FERRY_EXPORT(name##_64, SizedEntry<__VA_ARGS__, Size>::call)
#define FERRY_SIZED_CALL(name, ...) FERRY_CALL(name, __VA_ARGS__) FERRY_CALL_64(name, __VA_ARGS__)

// A routine for BLAS's real types, its complex ones or all four, from a template over the type and any other arguments.
#define FERRY_PAIR(call, single, Single, wide, Wide, name, function, ...) \
  call(cublas##single##name, function<Single __VA_OPT__(, ) __VA_ARGS__>) \
      call(cublas##wide##name, function<Wide __VA_OPT__(, ) __VA_ARGS__>)
#define FERRY_REAL_ROUTINE(...) FERRY_PAIR(FERRY_SIZED_CALL, S, CUDA_R_32F, D, CUDA_R_64F, __VA_ARGS__)
#define FERRY_COMPLEX_ROUTINE(...) FERRY_PAIR(FERRY_SIZED_CALL, C, CUDA_C_32F, Z, CUDA_C_64F, __VA_ARGS__)
#define FERRY_ROUTINE(...) FERRY_REAL_ROUTINE(__VA_ARGS__) FERRY_COMPLEX_ROUTINE(__VA_ARGS__)
// One that has no _64 form.
#define FERRY_UNSIZED_ROUTINE(...)                                  \
  FERRY_PAIR(FERRY_CALL, S, CUDA_R_32F, D, CUDA_R_64F, __VA_ARGS__) \
  FERRY_PAIR(FERRY_CALL, C, CUDA_C_32F, Z, CUDA_C_64F, __VA_ARGS__)
