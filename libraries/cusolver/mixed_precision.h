// The solvers with iterative refinement. The first letter of a name gives the data's type, and the second the lowest
// precision that a factorisation may have. Ferry factors in the data's own, and so has nothing to refine.
#pragma once

#include "libraries/cusolver/entry.h"

#define FERRY_MIXED(letters, type, name, ...) \
  FERRY_CALL(Dn##letters##name, name<type>) FERRY_CALL(Dn##letters##name##_bufferSize, Query<__VA_ARGS__>::bytes)

// clang-format off
#define FERRY_MIXED_REAL(letter, ...) \
  FERRY_MIXED(letter##S, __VA_ARGS__) FERRY_MIXED(letter##H, __VA_ARGS__) \
  FERRY_MIXED(letter##B, __VA_ARGS__) FERRY_MIXED(letter##X, __VA_ARGS__)
#define FERRY_MIXED_COMPLEX(letter, ...) \
  FERRY_MIXED(letter##C, __VA_ARGS__) FERRY_MIXED(letter##K, __VA_ARGS__) \
  FERRY_MIXED(letter##E, __VA_ARGS__) FERRY_MIXED(letter##Y, __VA_ARGS__)
#define FERRY_MIXED_PRECISION(...) \
  FERRY_MIXED_REAL(S, CUDA_R_32F, __VA_ARGS__) FERRY_MIXED_COMPLEX(C, CUDA_C_32F, __VA_ARGS__) \
  FERRY_MIXED_REAL(D, CUDA_R_64F, __VA_ARGS__) FERRY_MIXED_COMPLEX(Z, CUDA_C_64F, __VA_ARGS__) \
  FERRY_MIXED(DD, CUDA_R_64F, __VA_ARGS__) FERRY_MIXED(ZZ, CUDA_C_64F, __VA_ARGS__)
// clang-format on
