// Each of 1,000 streams waits for the one before.
#include <vector>

#include "host.h"

__global__ void step(unsigned* value, unsigned index) { *value = *value * 31 + index; }

int main() {
  constexpr unsigned kStreams = 1000;
  unsigned *value, expected = 0;
  cudaMallocHost(&value, sizeof *value);
  step<<<1, 1>>>(value, 0);
  cudaDeviceSynchronize();
  *value = 0;
  std::vector<cudaStream_t> streams(kStreams);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEvent_t previous;
  cudaEventCreateWithFlags(&previous, cudaEventDisableTiming);
  for (unsigned index = 0; index < kStreams; ++index) {
    cudaStreamWaitEvent(streams[index], previous);
    step<<<1, 1, 0, streams[index]>>>(value, index);
    cudaEventRecord(previous, streams[index]);
    expected = expected * 31 + index;
  }
  std::printf("%s\n", cudaGetErrorName(cudaEventSynchronize(previous)));
  std::printf("in order: %d\n", *value == expected);
}
