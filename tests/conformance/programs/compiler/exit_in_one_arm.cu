// A loop's only exit is in one arm of a divergent branch, so threads reach that arm in different iterations.
#include "arrays.h"

__global__ void meet(const int* delays, int* out, int rounds) {
  int t = threadIdx.x, sum = 0, met = 0;
  for (int step = 1;; ++step) {
    if (step % delays[t] == 0) {
      sum += __shfl_xor_sync(~0u, step, 1);
      if (++met == rounds) break;
    }
    out[64 + t] += step;
  }
  out[t] = sum;
}

int main() {
  std::vector<int> delays(64), want(64), zeros(128);
  for (int t = 0; t < 64; ++t) want[t ^ 1] = (delays[t] = 1 + t % 5) * (1 + 2 + 3);
  int* out = upload(zeros);
  meet<<<1, 64>>>(upload(delays), out, 3);
  compare("meetings", out, want);
}
