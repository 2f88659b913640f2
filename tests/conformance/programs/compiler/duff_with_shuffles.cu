// A switch that all threads take alike jumps into the middle of a loop of shuffles.
#include "arrays.h"

__global__ void duff(unsigned* out, int steps) {
  unsigned value = threadIdx.x;
  int turns = (steps + 2) / 3;
  switch (steps % 3) {
    case 0: do { value = value * 3 + __shfl_xor_sync(~0u, value, 1);
        case 2: value = value * 5 + __shfl_xor_sync(~0u, value, 2);
        case 1: value = value * 7 + __shfl_xor_sync(~0u, value, 4);
      } while (--turns > 0);
  }
  out[threadIdx.x] = value;
}

int main() {
  const int factors[] = {3, 7, 5}, partners[] = {1, 4, 2};
  std::vector<unsigned> want(64), next(64);
  unsigned* out = upload(want);
  for (int t = 0; t < 64; ++t) want[t] = t;
  for (int left = 8; left > 0; --left, want = next)
    for (int t = 0; t < 64; ++t) next[t] = want[t] * factors[left % 3] + want[t ^ partners[left % 3]];
  duff<<<1, 64>>>(out, 8);
  printf("launch: %s\n", cudaGetErrorName(cudaGetLastError()));
  compare("shuffles", out, want);
}
