// All lanes take part in a shuffle within groups of eight, and only each group's first lane uses the result.
#include "arrays.h"

__global__ void lastOfGroup(const int* in, int* out) {
  int last = __shfl_sync(~0u, in[threadIdx.x], 7, 8);
  if (threadIdx.x % 8 == 0) out[threadIdx.x / 8] = last;
}

int main() {
  std::vector<int> in(64), want(8);
  int* out = upload(want);
  for (int t = 0; t < 64; ++t) want[t / 8] = in[t] = 100 + t;
  lastOfGroup<<<1, 64>>>(upload(in), out);
  compare("last of each group", out, want);
}
