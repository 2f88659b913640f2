// Reductions over threads. Each thread gets the result, and the order of the operations is fixed.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#include "libraries/common/kernels/numbers.h"

namespace ferry::libraries {

constexpr int kWarpLanes = 32;

struct Plus {
  template <class T>
  FERRY_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

// A NaN wins.
struct Greater {
  template <class T>
  FERRY_DEVICE T operator()(T a, T b) const {
    return a > b || a != a ? a : b;
  }
};

// Over each group of `lanes` neighbours, a power of two. The whole warp must call it.
template <class T, class Combine>
FERRY_DEVICE T acrossLanes(T value, Combine combine, int lanes = kWarpLanes) {
  struct Words {
    int at[sizeof(T) / sizeof(int)];
  };
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    auto words = __builtin_bit_cast(Words, value);
#pragma unroll
    for (int& word : words.at) word = __nvvm_shfl_sync_bfly_i32(~0u, word, distance, kWarpLanes - 1);
    value = combine(value, __builtin_bit_cast(T, words));
  }
  return value;
}

// The block is a power of two of warps. This is a barrier too.
template <class T, class Combine>
FERRY_DEVICE T acrossBlock(T value, Combine combine) {
  static FERRY_SHARED T ofWarps[kWarpLanes];
  const unsigned warps = blockDim.x / kWarpLanes;
  value = acrossLanes(value, combine);
  __syncthreads();
  if (threadIdx.x % kWarpLanes == 0) ofWarps[threadIdx.x / kWarpLanes] = value;
  __syncthreads();
  return acrossLanes(ofWarps[threadIdx.x & (warps - 1)], combine, warps);
}

}  // namespace ferry::libraries
