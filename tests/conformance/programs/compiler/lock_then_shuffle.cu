// Each thread takes a ticket under a lock. Odd and even tickets then meet at different shuffles.
#include "arrays.h"

__device__ int lock, counter;

__global__ void pair(int* out) {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  int ticket = counter;
  counter = ticket + 1;
  __threadfence();
  atomicExch(&lock, 0);
  __syncwarp();
  int lane = threadIdx.x;
  if (ticket % 2) {
    out[lane] = __shfl_sync(~0u, lane * 10, 31 - lane);
    out[32 + ticket] = 1;
  } else {
    out[32 + ticket] = 2;
    out[lane] = __shfl_sync(~0u, lane * 10, 31 - lane);
  }
}

int main() {
  std::vector<int> want(64);
  int* out = upload(want);
  for (int i = 0; i < 32; ++i) want[i] = (31 - i) * 10, want[32 + i] = i % 2 ? 1 : 2;
  pair<<<1, 32>>>(out);
  compare("shuffles after a lock", out, want);
}
