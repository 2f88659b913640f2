// What a shuffle gives from each kind of lane that is not in its mask. One that runs the shuffle too gives its value.
#include "arrays.h"

enum Case { kHalves, kExited, kElsewhere, kOtherShuffle, kUniformValue, kUniformLane, kAfterLock };

template <Case which>
__global__ void shuffle(const int* in, int* out, int seven) {
  int t = threadIdx.x, value = in[t], got = -1;
  if (which == kHalves) got = __shfl_xor_sync(t < 16 ? 0xffffu : 0xffff0000u, value, 16);
  if (which == kExited) {
    if (t >= 20) return;
    got = __shfl_xor_sync(~0u, value, 16);
  }
  if (which == kElsewhere && t < 20) got = __shfl_sync(0xfffff, value, 31);
  if (which == kOtherShuffle || which == kAfterLock) {
    if (which == kAfterLock) {
      while (atomicCAS(out + 64, 0, 1) != 0) {
      }
      atomicExch(out + 64, 0);
    }
    if (t < 16) {
      got = __shfl_xor_sync(0xffff, value, 16);
    } else {
      out[32 + t] = 1;
      got = 1000 + __shfl_up_sync(0xffff0000, value, 4);
    }
  }
  if (which == kUniformValue && t < 20) got = __shfl_down_sync(0xfffff, seven, 8);
  if (which == kUniformLane && t < 20) got = __shfl_sync(0xfffff, seven, 25);
  out[t] = got;
}

template <Case which>
void run(const char* name) {
  std::vector<int> in(32), got(65);
  for (int t = 0; t < 32; ++t) in[t] = 100 + t;
  int* out = upload(got);
  shuffle<which><<<1, 32>>>(upload(in), out, 7);
  printf("%s: %s,", name, cudaGetErrorName(cudaMemcpy(got.data(), out, 32 * sizeof(int), cudaMemcpyDeviceToHost)));
  for (int t = 0; t < 32; ++t) printf(" %d", got[t]);
  puts("");
}

int main() {
  run<kHalves>("two masks at one shuffle");
  run<kExited>("exited");
  run<kElsewhere>("elsewhere");
  run<kOtherShuffle>("at another shuffle");
  run<kUniformValue>("one value in all lanes");
  run<kUniformLane>("one value from one lane");
  run<kAfterLock>("at another shuffle after a lock");
}
