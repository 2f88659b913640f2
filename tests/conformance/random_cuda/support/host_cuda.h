// The part of CUDA that programs use, for their evaluation on the host. Blocks run one at a time, and a thread runs
// until it must wait for others, so shared memory is static and atomics are plain operations.
#pragma once

#include "scheduler.h"

#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __noinline__

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }

extern "C" float fabsf(float), floorf(float), sqrtf(float), sinf(float), cosf(float), atanf(float), expf(float),
    logf(float), fmodf(float, float);

inline unsigned atomicExch(unsigned* at, unsigned x) {
  const unsigned old = *at;
  *at = x;
  return old;
}
inline unsigned atomicAdd(unsigned* at, unsigned x) { return atomicExch(at, *at + x); }
inline unsigned atomicMax(unsigned* at, unsigned x) { return atomicExch(at, max(*at, x)); }
inline unsigned atomicXor(unsigned* at, unsigned x) { return atomicExch(at, *at ^ x); }
inline unsigned atomicCAS(unsigned* at, unsigned old, unsigned x) { return atomicExch(at, *at == old ? x : *at); }
inline void __threadfence() {}

inline void __syncthreads() { barrier(__builtin_return_address(0), false); }
inline int __syncthreads_count(bool test) { return barrier(__builtin_return_address(0), test); }
inline int __syncthreads_or(bool test) { return barrier(__builtin_return_address(0), test) != 0; }
inline int __syncthreads_and(bool test) { return barrier(__builtin_return_address(0), !test) == 0; }

inline void __syncwarp(unsigned mask = ~0u) { meet(Collective::Sync, mask, 0); }
inline unsigned __ballot_sync(unsigned mask, bool test) { return meet(Collective::Ballot, mask, test).ballot; }
inline int __any_sync(unsigned mask, bool test) { return meet(Collective::Any, mask, test).ballot != 0; }
inline int __all_sync(unsigned mask, bool test) { return meet(Collective::All, mask, !test).ballot == 0; }
inline unsigned __match_any_sync(unsigned mask, unsigned x) { return meet(Collective::Match, mask, x).matches; }
inline unsigned __reduce_add_sync(unsigned mask, unsigned x) { return meet(Collective::Reduce, mask, x).sum; }

template <class T>
T readLane(Collective kind, unsigned mask, T x, int source) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  bits = meet(kind, mask, bits, source).fromSource;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

template <class T>
T __shfl_sync(unsigned mask, T x, int source, int width = 32) {
  return readLane(Collective::ShuffleIndex, mask, x, laneId / width * width + (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T x, int distance, int width = 32) {
  return readLane(Collective::ShuffleUp, mask, x, laneId % width >= distance ? laneId - distance : laneId);
}

template <class T>
T __shfl_down_sync(unsigned mask, T x, int distance, int width = 32) {
  return readLane(Collective::ShuffleDown, mask, x, laneId % width + distance < width ? laneId + distance : laneId);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T x, int bits, int width = 32) {
  return readLane(Collective::ShuffleXor, mask, x, (laneId ^ bits) / width <= laneId / width ? laneId ^ bits : laneId);
}
