// A kernel's bad address gives cudaErrorIllegalAddress, whatever handlers the host has.
#include <signal.h>
#include <unistd.h>

#include <cstdio>
__global__ void store(int* p) { p[threadIdx.x] = 1; }
int main() {
  cudaFree(0);
  // A crash reporter set up after CUDA, as by Python's faulthandler.enable() or glog.
  signal(SIGSEGV, [](int) {
    (void)!write(1, "the host's crash handler ran\n", 29);
    _exit(1);
  });
  store<<<1, 32>>>((int*)16);
  cudaError_t error = cudaDeviceSynchronize();
  puts(cudaGetErrorName(error));
  return error != cudaErrorIllegalAddress;
}
