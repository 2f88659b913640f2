// The kernels, each named FAMILY_INPUT_OUTPUT. The host refuses a pair of types that is not here.
#include "libraries/cublas/dense/kernels/elements.h"
#include "libraries/cublas/dense/kernels/panels.h"
#include "libraries/cublas/dense/kernels/products.h"

namespace ferry::cublas {

#define FERRY_ELEMENTS(T)                       \
  FERRY_KERNEL(map_##T##_##T, Operands, map<T>) \
  FERRY_KERNEL(reduce_##T##_##T, Operands, reduce<T>)

#define FERRY_PRODUCTS(In, Out)                            \
  FERRY_KERNEL(gemm_##In##_##Out, Operands, gemm<In, Out>) \
  FERRY_KERNEL(gemv_##In##_##Out, Operands, gemv<In, Out>)

#define FERRY_ALL(T)                                                      \
  FERRY_ELEMENTS(T)                                                       \
  FERRY_PRODUCTS(T, T)                                                    \
  FERRY_KERNEL(bandv_##T##_##T, Operands, gemv<T, T, true>)               \
  FERRY_KERNEL(solve_##T##_##T, Operands, solve<T>)                       \
  FERRY_KERNEL(permute_##T##_##T, Operands, permute<T>)                   \
  FERRY_KERNEL(singular_##T##_##T, Operands, findZeroOnDiagonal<T>)       \
  FERRY_KERNEL(cholesky_##T##_##T, Operands, factorCholesky<T>)           \
  FERRY_KERNEL_OF(kMostPanelThreads, lu_##T##_##T, Operands, factorLu<T>) \
  FERRY_KERNEL_OF(kMostPanelThreads, qr_##T##_##T, Operands, factorQr<T>)

// Products of 16-bit types, and those of f32 that fill all of C, take the kernels of common/kernels.
FERRY_ALL(f32)
FERRY_ALL(f64)
FERRY_ALL(c32)
FERRY_ALL(c64)
FERRY_PRODUCTS(i8, f32)
FERRY_ELEMENTS(f16)
FERRY_ELEMENTS(bf16)

}  // namespace ferry::cublas
