// Self-relative pointers in a thread's own array lead to global memory, and are written through.
#include "arrays.h"

struct Link {
  intptr_t distance;
  __device__ void set(int* target) { distance = intptr_t(target) - intptr_t(this); }
  __device__ int& operator*() const { return *reinterpret_cast<int*>(intptr_t(this) + distance); }
};

__global__ void scatter(int* rows, int count, int pick) {
  Link links[8];
  for (int i = 0; i < count; ++i) links[i].set(rows + i * 32 + threadIdx.x);
  *links[(pick + threadIdx.x) % count] = 7 + threadIdx.x;
}

int main() {
  std::vector<int> want(5 * 32);
  int* rows = upload(want);
  for (int t = 0; t < 32; ++t) want[(3 + t) % 5 * 32 + t] = 7 + t;
  scatter<<<1, 32>>>(rows, 5, 3);
  compare("stores through links", rows, want);
}
