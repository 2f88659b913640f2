// A local array is read at an index that is provably in range, but that comes from a load which has not run yet: the
// kernel may trap before its barrier, so both sides of the barrier are in one loop.
// nvcc: -Xcicc -O0
#include <cstdio>

__device__ unsigned mix(unsigned a, unsigned b) { return a ^ b >> 3; }
__device__ unsigned scale(unsigned a, unsigned b) { return a * 3 + b; }
__device__ unsigned modulo(unsigned a, unsigned b) { return b ? a % b : 7; }

__global__ void apply(const unsigned* __restrict__ choices, int first, unsigned second, unsigned* out) {
  __shared__ unsigned staged[64];
  unsigned (*const before[])(unsigned, unsigned) = {mix, scale, modulo};
  staged[threadIdx.x] = before[first](threadIdx.x, 40);
  __syncthreads();
  unsigned (*const after[])(unsigned, unsigned) = {modulo, mix, scale};
  out[threadIdx.x] = after[int(choices[second % 4] % 3)](staged[63 - threadIdx.x], 1);
}

int main() {
  unsigned choices[] = {3, 4, 5, 6}, results[64], *device;
  cudaMalloc(&device, sizeof choices + sizeof results);
  cudaMemcpy(device, choices, sizeof choices, cudaMemcpyHostToDevice);
  apply<<<1, 64>>>(device, 0, 2202587922, device + 4);
  if (cudaMemcpy(results, device + 4, sizeof results, cudaMemcpyDeviceToHost)) return 1;
  printf("%u %u %u\n", results[0], results[31], results[63]);
}
