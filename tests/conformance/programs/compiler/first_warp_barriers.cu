// Only the first warp stays. It pops a work count, kept in global memory, until that is zero, with barriers between.
#include "arrays.h"

__global__ void drain(int* remaining, int* out, int active) {
  __shared__ int ring[32];
  int t = threadIdx.x, value = t;
  if (t >= active) return;
  while (*remaining > 0) {
    __syncwarp();
    if (t == 0) --*remaining;
    ring[t] = value;
    __syncthreads();
    value = value * 3 + ring[31 - t];
    __syncthreads();
  }
  out[t] = value;
}

int main() {
  std::vector<int> want(32), next(32);
  for (int t = 0; t < 32; ++t) want[t] = t;
  for (int i = 0; i < 4; ++i, want = next)
    for (int t = 0; t < 32; ++t) next[t] = want[t] * 3 + want[31 - t];
  int* out = upload(std::vector<int>(32));
  drain<<<1, 96>>>(upload(std::vector<int>{4}), out, 32);
  compare("first warp", out, want);
}
