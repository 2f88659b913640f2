// The kernels, each named FAMILY_INPUT_OUTPUT. The host refuses a pair of types that is not here.
#include "libraries/cublas/kernels/elements.h"
#include "libraries/cublas/kernels/products.h"

namespace ferry::cublas {

#define FERRY_KERNEL(name, ...)                                                                   \
  extern "C" __attribute__((global, launch_bounds(kBlockThreads))) void name(Operands operands) { \
    __VA_ARGS__(operands);                                                                        \
  }

#define FERRY_PRODUCTS(In, Out)                  \
  FERRY_KERNEL(gemm_##In##_##Out, gemm<In, Out>) \
  FERRY_KERNEL(gemv_##In##_##Out, gemv<In, Out>)

#define FERRY_ELEMENTS(T)             \
  FERRY_KERNEL(map_##T##_##T, map<T>) \
  FERRY_KERNEL(reduce_##T##_##T, reduce<T>)

#define FERRY_ALL(T)   \
  FERRY_PRODUCTS(T, T) \
  FERRY_ELEMENTS(T)    \
  FERRY_KERNEL(solve_##T##_##T, solve<T>)

// The other products are in common/kernels.
FERRY_ALL(f64)
FERRY_ALL(c32)
FERRY_ALL(c64)
FERRY_PRODUCTS(i8, f32)
FERRY_ELEMENTS(f16)
FERRY_ELEMENTS(bf16)
FERRY_ELEMENTS(f32)
FERRY_KERNEL(solve_f32_f32, solve<f32>)

}  // namespace ferry::cublas
