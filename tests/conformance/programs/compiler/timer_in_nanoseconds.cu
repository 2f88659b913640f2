// %globaltimer counts nanoseconds: it advances between two launches, and a wait of 200 ms takes that long.
#include <chrono>
#include <cstdio>

__device__ unsigned long long now() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void pause(unsigned long long* start, unsigned long long nanoseconds) {
  unsigned long long first = *start = now();
  while (now() - first < nanoseconds) {
  }
}

int main() {
  unsigned long long starts[2], *device;
  cudaMalloc(&device, sizeof starts);
  pause<<<1, 1>>>(device, 1000);
  cudaDeviceSynchronize();
  auto before = std::chrono::steady_clock::now();
  pause<<<1, 1>>>(device + 1, 200'000'000);
  cudaMemcpy(starts, device, sizeof starts, cudaMemcpyDeviceToHost);
  std::chrono::duration<double> taken = std::chrono::steady_clock::now() - before;
  printf("the second launch starts later: %d\n", starts[1] > starts[0]);
  printf("it takes at least 190 ms: %d\n", taken.count() >= 0.19);
}
