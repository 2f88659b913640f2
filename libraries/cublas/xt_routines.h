// cuBLASXt's forms of the routines of level 3. Each says only which arguments are matrices, and of what shapes.
#pragma once

#include "libraries/common/launch.h"
#include "libraries/cublas/xt_staging.h"

namespace ferry::cublas::xt {

inline Input squareOn(cublasSideMode_t side, Address address, Size lead, Size m, Size n) {
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  return {address, lead, order, order};
}

// As one column.
inline Input packedOn(cublasSideMode_t side, Address address, Size m, Size n) {
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  require(order >= 0);
  const Size elements = static_cast<Size>((bytesOf({order, order}) + static_cast<size_t>(order)) / 2);
  return {address, elements + 1, elements, 1};
}

template <Type type, auto routine>
void gemm(cublasXtHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n, Size k,
          const void* alpha, Address a, Size aLead, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  Staging(handle, type, alpha, type)
      .run(routine, aOperation, bOperation, m, n, k, alpha, Input{a, aLead, m, k, aOperation},
           Input{b, bLead, k, n, bOperation}, beta, Result{{c, cLead, m, n}});
}

template <Type type, auto routine>
void symm(cublasXtHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n, const void* alpha,
          Address a, Size aLead, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  Staging(handle, type, alpha, type)
      .run(routine, side, fill, m, n, alpha, squareOn(side, a, aLead, m, n), Input{b, bLead, m, n}, beta,
           Result{{c, cLead, m, n}});
}

template <Type type, auto routine>
void spmm(cublasXtHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n, const void* alpha,
          Address a, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  Staging(handle, type, alpha, type)
      .run(routine, side, fill, m, n, alpha, packedOn(side, a, m, n), Input{b, bLead, m, n}, beta,
           Result{{c, cLead, m, n}});
}

template <Type type, auto routine, bool kIsAlphaReal = false>
void syrk(cublasXtHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k,
          const void* alpha, Address a, Size aLead, const void* beta, Address c, Size cLead) {
  Staging(handle, type, alpha, kIsAlphaReal ? infoOf(type).real : type)
      .run(routine, fill, operation, n, k, alpha, Input{a, aLead, n, k, operation}, beta, Result{{c, cLead, n, n}});
}

template <Type type, auto routine>
constexpr auto herk = syrk<type, routine, true>;

template <Type type, auto routine>
void syrkOfTwo(cublasXtHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k,
               const void* alpha, Address a, Size aLead, Address b, Size bLead, const void* beta, Address c,
               Size cLead) {
  Staging(handle, type, alpha, type)
      .run(routine, fill, operation, n, k, alpha, Input{a, aLead, n, k, operation}, Input{b, bLead, n, k, operation},
           beta, Result{{c, cLead, n, n}});
}

template <Type type, auto routine>
void trsm(cublasXtHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
          cublasDiagType_t diagonal, Size m, Size n, const void* alpha, Address a, Size aLead, Address b, Size bLead) {
  Staging(handle, type, alpha, type)
      .run(routine, side, fill, operation, diagonal, m, n, alpha, squareOn(side, a, aLead, m, n),
           Result{{b, bLead, m, n}});
}

template <Type type, auto routine>
void trmm(cublasXtHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
          cublasDiagType_t diagonal, Size m, Size n, const void* alpha, Address a, Size aLead, Address b, Size bLead,
          Address c, Size cLead) {
  Staging(handle, type, alpha, type)
      .run(routine, side, fill, operation, diagonal, m, n, alpha, squareOn(side, a, aLead, m, n), Input{b, bLead, m, n},
           Result{{c, cLead, m, n}});
}

}  // namespace ferry::cublas::xt

// Exports one of these forms of a routine, which is a template over the type and any other arguments.
#define FERRY_XT_CALL(letter, type, name, form, routine, ...) \
  FERRY_EXPORT(cublasXt##letter##name, Entry<statusOf, xt::form<type, routine<type __VA_OPT__(, ) __VA_ARGS__>>>::call)
#define FERRY_XT_COMPLEX_ROUTINE(...) \
  FERRY_XT_CALL(C, CUDA_C_32F, __VA_ARGS__) FERRY_XT_CALL(Z, CUDA_C_64F, __VA_ARGS__)
#define FERRY_XT_ROUTINE(...)               \
  FERRY_XT_CALL(S, CUDA_R_32F, __VA_ARGS__) \
  FERRY_XT_CALL(D, CUDA_R_64F, __VA_ARGS__) FERRY_XT_COMPLEX_ROUTINE(__VA_ARGS__)
