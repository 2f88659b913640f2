// A kernel's results do not depend on the host thread's floating-point mode (on NVIDIA they cannot).
#include <fenv.h>
#include <xmmintrin.h>

#include <cstdio>
#include <cstring>
#include <string>
__global__ void compute(const float* in, unsigned* out) {
  out[0] = __float_as_uint(in[0] * in[1]);                 // 1e-38 * 0.01: a denormal result
  out[1] = __float_as_uint(in[2] + in[2]);                 // denormal operands
  out[2] = __float_as_uint(in[3] / in[4]);                 // 1 / 3
  out[3] = __float_as_uint(in[3] + in[5]);                 // 1 + 1e-10
  out[4] = __float2int_rn(in[6]);                          // 2.5
  out[5] = __float_as_uint(in[3] / in[7]);                 // 1 / 0
  out[6] = __double2loint((double)in[3] / (double)in[4]);  // 1 / 3
}
int main(int count, char** words) {
  std::string mode = count > 1 ? words[1] : "traps";  // Also: ftz, upward, none.
  static const float in[8] = {1e-38f, 0.01f, 1e-40f, 1, 3, 1e-10f, 2.5f, 0};
  if (mode == "ftz") _mm_setcsr(_mm_getcsr() | 0x8040);
  if (mode == "upward") fesetround(FE_UPWARD);
  if (mode == "traps") feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);  // gfortran -ffpe-trap
  const unsigned want[7] = {0x000116c2, 0x00022d84, 0x3eaaaaab, 0x3f800000, 2, 0x7f800000, 0x55555555};
  float* dIn;
  unsigned *dOut, out[7] = {};
  cudaMalloc(&dIn, sizeof in);
  cudaMalloc(&dOut, sizeof out);
  cudaMemcpy(dIn, in, sizeof in, cudaMemcpyHostToDevice);
  compute<<<1, 1>>>(dIn, dOut);
  printf("%s\n", cudaGetErrorName(cudaMemcpy(out, dOut, sizeof out, cudaMemcpyDeviceToHost)));
  for (int i = 0; i < 7; ++i)
    if (out[i] != want[i]) printf("result %d is %08x, not %08x\n", i, out[i], want[i]);
  return memcmp(out, want, sizeof out) != 0;
}
