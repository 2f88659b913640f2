// The kernels, each named FAMILY_INPUT_OUTPUT. The host refuses a pair of types that is not here.
#include "libraries/cublas/dense/kernels/elements.h"
#include "libraries/cublas/dense/kernels/panels.h"
#include "libraries/cublas/dense/kernels/products.h"

namespace ferry::cublas {

#define FERRY_KERNEL_OF(threads, name, ...) \
  extern "C" __attribute__((global, launch_bounds(threads))) void name(Operands operands) { __VA_ARGS__(operands); }
#define FERRY_KERNEL(...) FERRY_KERNEL_OF(kBlockThreads, __VA_ARGS__)

#define FERRY_ELEMENTS(T)             \
  FERRY_KERNEL(map_##T##_##T, map<T>) \
  FERRY_KERNEL(reduce_##T##_##T, reduce<T>)

#define FERRY_PRODUCTS(In, Out)                  \
  FERRY_KERNEL(gemm_##In##_##Out, gemm<In, Out>) \
  FERRY_KERNEL(gemv_##In##_##Out, gemv<In, Out>)

#define FERRY_ALL(T)                                            \
  FERRY_ELEMENTS(T)                                             \
  FERRY_PRODUCTS(T, T)                                          \
  FERRY_KERNEL(bandv_##T##_##T, gemv<T, T, true>)               \
  FERRY_KERNEL(solve_##T##_##T, solve<T>)                       \
  FERRY_KERNEL(permute_##T##_##T, permute<T>)                   \
  FERRY_KERNEL(singular_##T##_##T, findZeroOnDiagonal<T>)       \
  FERRY_KERNEL(cholesky_##T##_##T, factorCholesky<T>)           \
  FERRY_KERNEL_OF(kMostPanelThreads, lu_##T##_##T, factorLu<T>) \
  FERRY_KERNEL_OF(kMostPanelThreads, qr_##T##_##T, factorQr<T>)

// Products of 16-bit types, and those of f32 that fill all of C, take the kernels of common/kernels.
FERRY_ALL(f32)
FERRY_ALL(f64)
FERRY_ALL(c32)
FERRY_ALL(c64)
FERRY_PRODUCTS(i8, f32)
FERRY_ELEMENTS(f16)
FERRY_ELEMENTS(bf16)

}  // namespace ferry::cublas
