// A kernel's first branch is an early exit, which a CPU's compiler may turn into the bounds of its loop over threads.
#include <climits>

#include "arrays.h"

__global__ void firstThreadKeepsSum(const int* in, int* out) {
  int value = in[threadIdx.x];
  for (int distance = 16; distance; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  if (threadIdx.x == 0) *out = value;
}

__global__ void fewKeepVote(const int* in, int* out, int count) {
  int votes = __popc(__ballot_sync(~0u, in[threadIdx.x] % 3 == 0));
  if (int(threadIdx.x) < count) out[threadIdx.x] = votes;
}

__global__ void window(int* out, unsigned first, unsigned count) {
  if (threadIdx.y - first < count && int(threadIdx.x - first) <= INT_MAX - 2) out[threadIdx.y * 10 + threadIdx.x] = 1;
}

__global__ void clamped(int* out, int last) { atomicAdd(out + min(int(threadIdx.x), last), 1); }

int main() {
  std::vector<int> in(32);
  for (int t = 0; t < 32; ++t) in[t] = t + 1;
  int* out = upload(std::vector<int>(100));
  firstThreadKeepsSum<<<1, 32>>>(upload(in), out);
  compare("sum", out, {528, 0});
  fewKeepVote<<<1, 32>>>(upload(in), out, 3);
  compare("vote", out, {10, 10, 10, 0});

  for (unsigned first : {3u, 0xfffffffeu, 0x80000005u}) {
    std::vector<int> want(70);
    out = upload(want);
    for (unsigned t = 0; t < 70; ++t) want[t] = t / 10 - first < 0x80000001 && int(t % 10 - first) <= INT_MAX - 2;
    window<<<1, dim3(10, 7)>>>(out, first, 0x80000001);
    compare("window", out, want);
  }
  out = upload(std::vector<int>(4));
  clamped<<<1, 50>>>(out, 2);
  compare("clamped", out, {1, 1, 48, 0});
}
