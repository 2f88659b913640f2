// The output is the manual's, and no recording: in CUDA 13.0 a kernel's cudaMemsetAsync writes zeros, whatever the
// value. nvcc: -rdc=true -lcudadevrt
#include <cstdio>

__managed__ char text[] = "................";

__global__ void fill() {
  cudaMemsetAsync(text + 1, 'a', 2);
  cudaMemset2DAsync(text + 4, 4, 0x100 + 'b', 3, 2);
}

int main() {
  fill<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(text);
}
