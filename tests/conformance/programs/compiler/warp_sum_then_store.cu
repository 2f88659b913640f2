// The usual warp sum, by butterflies of 1, 2, 4, 8 and 16, which the first lane then stores.
#include "arrays.h"

__global__ void sum(const int* in, int* out) {
  int value = in[threadIdx.x];
  for (int distance = 1; distance < 32; distance *= 2) value += __shfl_xor_sync(~0u, value, distance);
  if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = value;
}

int main() {
  std::vector<int> in(128), want(4);
  int* out = upload(want);
  for (int t = 0; t < 128; ++t) want[t / 32] += in[t] = t + 1;
  sum<<<1, 128>>>(upload(in), out);
  compare("warp sums", out, want);
}
