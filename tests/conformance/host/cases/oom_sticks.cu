// Once memory has been freed again, calls succeed; cudaErrorMemoryAllocation is not sticky.
#include <cstdio>
#include <vector>
__global__ void nothing() {}
int main() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaStream_t streams[32];
  for (auto& s : streams) cudaStreamCreate(&s);
  nothing<<<1, 1>>>();
  cudaDeviceSynchronize();
  std::vector<void*> held;
  void* p;  // Never touched, so it takes no real memory.
  for (size_t size = 1 << 30; size >= 1024; size /= 2)
    while (!cudaMalloc(&p, size)) held.push_back(p);
  for (auto s : streams) cudaEventRecord(event, s);
  for (void* q : held) cudaFree(q);
  cudaGetLastError();
  cudaError_t error = cudaMalloc(&p, 4);
  printf("after freeing everything: %s\n", cudaGetErrorName(error));
  return error != cudaSuccess;
}
