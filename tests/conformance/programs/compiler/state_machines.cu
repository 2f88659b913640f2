// Loops whose next step is a state, which jump threading can give several entries, in kernels that have shuffles.
#include "arrays.h"

#pragma nv_exec_check_disable
template <class Exchange>
__host__ __device__ unsigned run(unsigned value, int state, int steps, Exchange exchange) {
  for (;;) {
    switch (state) {
      case 0: value = value * 3 + exchange(1), state = steps & 1 ? 1 : 2; break;
      case 1: value = value * 5 + exchange(2), state = 2; break;
      case 2: value = value * 7 + exchange(4), state = 3; break;
      default:
        value = value * 9 + exchange(8), state = 0;
        if (--steps <= 0) return value;
    }
  }
}

__host__ __device__ unsigned wander(unsigned value, int fuel) {
  if (value & 4) goto second;
first:
  value += 77;
second:
  value = value * 7 + 1;
  if (value & 16) goto third;
  if (fuel-- > 0) goto second;
third:
  if ((value & 3) && fuel-- > 0) goto first;
  return value;
}

__global__ void uniformState(unsigned* out, int state, int steps) {
  out[threadIdx.x] = run(threadIdx.x, state, steps, [](int by) { return __shfl_xor_sync(~0u, threadIdx.x, by); });
}

__global__ void divergentState(unsigned* out, int steps) {
  unsigned t = __shfl_xor_sync(~0u, threadIdx.x, 1);
  out[t] = run(t, t % 4, steps, [=](int by) { return t ^ by; }) + wander(t, steps);
}

int main() {
  std::vector<unsigned> want(64);
  unsigned* out = upload(want);
  for (unsigned t = 0; t < 64; ++t) want[t] = run(t, 1, 5, [=](int by) { return t ^ by; });
  uniformState<<<1, 64>>>(out, 1, 5);
  compare("uniform state", out, want);
  for (unsigned t = 0; t < 64; ++t) want[t] = run(t, t % 4, 5, [=](int by) { return t ^ by; }) + wander(t, 5);
  divergentState<<<1, 64>>>(out, 5);
  compare("divergent state", out, want);
}
