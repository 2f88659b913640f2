// Turns a function into a cuBLAS call.
#pragma once

#include <type_traits>

#include "libraries/common/calls.h"
#include "libraries/cublas/operands.h"
#include "libraries/cublas/types.h"

namespace ferry::cublas {

// A batch's stride has 64 bits in every call. A Size has 32, except in the calls whose names end in _64.
using Stride = long long;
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

// A routine for BLAS's real types, or for all four, from a template over the type.
#define FERRY_REAL_ROUTINE(name, function)              \
  FERRY_SIZED_CALL(cublasS##name, function<CUDA_R_32F>) \
  FERRY_SIZED_CALL(cublasD##name, function<CUDA_R_64F>)
#define FERRY_COMPLEX_ROUTINE(name, function)           \
  FERRY_SIZED_CALL(cublasC##name, function<CUDA_C_32F>) \
  FERRY_SIZED_CALL(cublasZ##name, function<CUDA_C_64F>)
#define FERRY_ROUTINE(name, function) FERRY_REAL_ROUTINE(name, function) FERRY_COMPLEX_ROUTINE(name, function)
