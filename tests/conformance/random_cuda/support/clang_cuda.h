// The part of CUDA that programs use, for clang. CUDA's own headers take longer to parse than a batch takes to compile,
// and tie clang to the toolkits that it knows.
#pragma once

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define INTRINSIC static __device__ inline __attribute__((always_inline))

#include <__clang_cuda_builtin_vars.h>

template <class T>
INTRINSIC T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
INTRINSIC T max(T a, T b) {
  return a < b ? b : a;
}

INTRINSIC int __popc(unsigned x) { return __builtin_popcount(x); }
INTRINSIC int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
INTRINSIC unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }

INTRINSIC float fabsf(float x) { return __builtin_fabsf(x); }
INTRINSIC float floorf(float x) { return __builtin_floorf(x); }
INTRINSIC float sqrtf(float x) { return __builtin_sqrtf(x); }

#define FROM_LIBDEVICE(name)                      \
  extern "C" __device__ float __nv_##name(float); \
  INTRINSIC float name(float x) { return __nv_##name(x); }
FROM_LIBDEVICE(sinf)
FROM_LIBDEVICE(cosf)
FROM_LIBDEVICE(atanf)
FROM_LIBDEVICE(expf)
FROM_LIBDEVICE(logf)
extern "C" __device__ float __nv_fmodf(float, float);
INTRINSIC float fmodf(float x, float y) { return __nv_fmodf(x, y); }

INTRINSIC unsigned atomicAdd(unsigned* at, unsigned x) { return __atomic_fetch_add(at, x, __ATOMIC_RELAXED); }
INTRINSIC unsigned atomicMax(unsigned* at, unsigned x) { return __atomic_fetch_max(at, x, __ATOMIC_RELAXED); }
INTRINSIC unsigned atomicXor(unsigned* at, unsigned x) { return __atomic_fetch_xor(at, x, __ATOMIC_RELAXED); }
INTRINSIC unsigned atomicExch(unsigned* at, unsigned x) { return __atomic_exchange_n(at, x, __ATOMIC_RELAXED); }
// Not `__atomic_compare_exchange_n`: at -O0 its result goes through memory, and ptxas then misses that a loop spins.
INTRINSIC unsigned atomicCAS(unsigned* at, unsigned old, unsigned x) { return __nvvm_atom_cas_gen_i((int*)at, old, x); }

INTRINSIC void __threadfence() { __nvvm_membar_gl(); }
INTRINSIC int __syncthreads_count(int test) { return __nvvm_bar0_popc(test); }
INTRINSIC int __syncthreads_and(int test) { return __nvvm_bar0_and(test); }
INTRINSIC int __syncthreads_or(int test) { return __nvvm_bar0_or(test); }
INTRINSIC void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }
INTRINSIC unsigned __ballot_sync(unsigned mask, int test) { return __nvvm_vote_ballot_sync(mask, test); }
INTRINSIC int __any_sync(unsigned mask, int test) { return __nvvm_vote_any_sync(mask, test); }
INTRINSIC int __all_sync(unsigned mask, int test) { return __nvvm_vote_all_sync(mask, test); }
INTRINSIC unsigned __match_any_sync(unsigned mask, unsigned x) { return __nvvm_match_any_sync_i32(mask, x); }
INTRINSIC unsigned __reduce_add_sync(unsigned mask, unsigned x) { return __nvvm_redux_sync_add(x, mask); }

#define SHUFFLE(name, builtin, clamp)                                                              \
  template <class T>                                                                               \
  INTRINSIC T name(unsigned mask, T x, int selector, int width = 32) {                             \
    const int segments = (32 - width) << 8 | (clamp);                                              \
    if constexpr (sizeof(T) == 8) {                                                                \
      const unsigned low = builtin(mask, int(x), selector, segments);                              \
      return T(builtin(mask, int(x >> 32), selector, segments)) << 32 | low;                       \
    } else {                                                                                       \
      return __builtin_bit_cast(T, builtin(mask, __builtin_bit_cast(int, x), selector, segments)); \
    }                                                                                              \
  }
SHUFFLE(__shfl_sync, __nvvm_shfl_sync_idx_i32, 31)
SHUFFLE(__shfl_up_sync, __nvvm_shfl_sync_up_i32, 0)
SHUFFLE(__shfl_down_sync, __nvvm_shfl_sync_down_i32, 31)
SHUFFLE(__shfl_xor_sync, __nvvm_shfl_sync_bfly_i32, 31)
