// The output is the manual's, and no recording: in CUDA 13.0 a kernel's cudaMemsetAsync writes zeros, whatever the
// value. nvcc: -rdc=true -lcudadevrt
#include <cstdio>

__managed__ char text[] = "................";

__global__ void fill() {
  cudaMemsetAsync(text + 1, 'a', 2);
  cudaMemset2DAsync(text + 4, 4, 0x100 + 'b', 3, 2);
}

// Its memory has been freed, in the stream's order, before it runs.
__global__ void passThrough(char* scratch, size_t bytes) {
  cudaMemsetAsync(scratch, 'c', bytes);
  cudaMemcpyAsync(text + 14, scratch + bytes - 1, 1, cudaMemcpyDeviceToDevice);
}

int main() {
  char* scratch;
  cudaMallocAsync(&scratch, 100001, nullptr);
  fill<<<1, 1>>>();
  passThrough<<<1, 1>>>(scratch, 100001);
  cudaFreeAsync(scratch, nullptr);
  cudaDeviceSynchronize();
  puts(text);
}
