// Most threads return, and those that remain change a loop's condition with no barrier between the store and the load.
#include "arrays.h"

__global__ void oneThread(int* count, int* out, int active) {
  if (int(threadIdx.x) >= active) return;
  for (*count = 3; *count > 0; __syncthreads()) *out += --*count + 1;
}

__global__ void oneWarp(int* out, int active, int turns) {
  __shared__ int remaining;
  int t = threadIdx.y * blockDim.x + threadIdx.x, value = t;
  if (t >= active) return;
  if (t == 0) remaining = turns;
  __syncwarp();
  while (remaining > 0) {
    __syncwarp();
    if (t == 0) --remaining;
    value = value * 5 + 1;
    __syncthreads();
    out[t] = value;
  }
}

// The second warp waits for a flag that the first sets after the bounds check.
__global__ void waitsForOtherWarp(volatile int* flag, int* out, int active) {
  int t = threadIdx.x;
  if (t / 32 == 1) {
    while (!__any_sync(~0u, *flag)) {
    }
  }
  if (t >= active) return;
  if (t == 0) *flag = 1;
  __syncthreads();
  out[t] = 1;
}

int main() {
  int* out = upload(std::vector<int>(80));
  oneThread<<<1, 70>>>(out + 1, out, 1);
  compare("one thread", out, {6, 0});

  std::vector<int> want(12);
  for (int t = 0; t < 11; ++t) want[t] = t * 25 + 6;
  oneWarp<<<1, dim3(16, 3)>>>(out, 11, 2);
  compare("one warp", out, want);

  waitsForOtherWarp<<<1, 96>>>(upload(std::vector<int>(1)), out, 80);
  compare("a wait before the check", out, std::vector<int>(80, 1));
}
