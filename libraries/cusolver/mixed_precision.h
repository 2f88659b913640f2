// The solvers with iterative refinement. The first letter of a name gives the data's type, and the second the lowest
// precision that a factorisation may have. Ferry factors in the data's own, and so has nothing to refine.
#pragma once

#include "libraries/cusolver/entry.h"

#define FERRY_MIXED(letters, type, name, ...) \
  FERRY_CALL(Dn##letters##name, name<type>) FERRY_CALL(Dn##letters##name##_bufferSize, Query<__VA_ARGS__>::bytes)

#define FERRY_MIXED_PRECISION(...)                                                                              \
  FERRY_MIXED(SS, CUDA_R_32F, __VA_ARGS__)                                                                      \
  FERRY_MIXED(SH, CUDA_R_32F, __VA_ARGS__) FERRY_MIXED(SB, CUDA_R_32F, __VA_ARGS__)                             \
      FERRY_MIXED(SX, CUDA_R_32F, __VA_ARGS__) FERRY_MIXED(DD, CUDA_R_64F, __VA_ARGS__)                         \
          FERRY_MIXED(DS, CUDA_R_64F, __VA_ARGS__) FERRY_MIXED(DH, CUDA_R_64F, __VA_ARGS__)                     \
              FERRY_MIXED(DB, CUDA_R_64F, __VA_ARGS__) FERRY_MIXED(DX, CUDA_R_64F, __VA_ARGS__)                 \
                  FERRY_MIXED(CC, CUDA_C_32F, __VA_ARGS__) FERRY_MIXED(CK, CUDA_C_32F, __VA_ARGS__)             \
                      FERRY_MIXED(CE, CUDA_C_32F, __VA_ARGS__) FERRY_MIXED(CY, CUDA_C_32F, __VA_ARGS__)         \
                          FERRY_MIXED(ZZ, CUDA_C_64F, __VA_ARGS__) FERRY_MIXED(ZC, CUDA_C_64F, __VA_ARGS__)     \
                              FERRY_MIXED(ZK, CUDA_C_64F, __VA_ARGS__) FERRY_MIXED(ZE, CUDA_C_64F, __VA_ARGS__) \
                                  FERRY_MIXED(ZY, CUDA_C_64F, __VA_ARGS__)
