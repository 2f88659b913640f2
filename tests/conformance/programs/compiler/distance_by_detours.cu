// The distance between two spaces reaches a kernel's threads by other ways than a subtraction just before its use.
#include "arrays.h"

__device__ __noinline__ int* offsetBy(int* pointer, intptr_t bytes) { return (int*)(intptr_t(pointer) + bytes); }

__global__ void throughCall(int* out) {
  __shared__ int cells[32];
  int own[4] = {};
  int t = threadIdx.x;
  *offsetBy(own, intptr_t(cells + t) - intptr_t(own)) = t;
  __syncthreads();
  *offsetBy(cells, intptr_t(own + t % 4) - intptr_t(cells)) = cells[31 - t];
  *offsetBy(cells, intptr_t(out + t) - intptr_t(cells)) = own[t % 4];
}

__global__ void throughShuffle(int* out) {
  __shared__ int cells[32];
  int t = threadIdx.x;
  intptr_t distance = __shfl_sync(~0u, t == 3 ? intptr_t(out) - intptr_t(cells) : 0l, 3);
  cells[t] = 31 - t;
  *(int*)(intptr_t(cells + t) + distance) = cells[t];
}

__global__ void byXor(int* out, int pick) {
  __shared__ int cells[32];
  int t = threadIdx.x;
  uintptr_t both = uintptr_t(cells + t) ^ uintptr_t(out + t), p = uintptr_t(out + t);
  for (int i = 0; i < pick; ++i) p ^= both;
  *(int*)p = t;
  __syncthreads();
  *(int*)(p ^ both) = cells[31 - t];
}

int main() {
  std::vector<int> want(32), zeros(32);
  for (int t = 0; t < 32; ++t) want[t] = 31 - t;
  int *first = upload(zeros), *second = upload(zeros), *third = upload(zeros);
  throughCall<<<1, 32>>>(first);
  compare("through a call", first, want);
  throughShuffle<<<1, 32>>>(second);
  compare("through a shuffle", second, want);
  byXor<<<1, 32>>>(third, 3);
  compare("by xor", third, want);
}
