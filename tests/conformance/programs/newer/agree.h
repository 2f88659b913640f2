// Compares what a function gives on the device with what it gives on the host.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>

#define BOTH __host__ __device__

template <class To, class From>
BOTH To bitsAs(From from) {
  To to{};
  memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

// Well-spread bits for each index (the finaliser of SplitMix64).
BOTH inline uint64_t scramble(uint64_t index) {
  index = (index + 1) * 0x9e3779b97f4a7c15;
  index = (index ^ index >> 30) * 0xbf58476d1ce4e5b9;
  index = (index ^ index >> 27) * 0x94d049bb133111eb;
  return index ^ index >> 31;
}

template <class Function>
__global__ void tabulate(uint64_t* results, Function function) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  results[index] = function(index);
}

// Over the indices below `count`, which is a multiple of 256.
template <class Function>
void agree(const char* name, unsigned count, Function function) {
  uint64_t* results = nullptr;
  cudaMallocHost(&results, count * sizeof *results);
  tabulate<<<count / 256, 256>>>(results, function);
  const cudaError_t error = cudaDeviceSynchronize();
  unsigned index = 0;
  while (!error && index < count && results[index] == function(index)) ++index;
  if (error || index == count) {
    std::printf("%s: %s\n", name, error ? cudaGetErrorName(error) : "agrees");
  } else {
    std::printf("%s: at %#x the device gives %#lx, and the host %#lx\n", name, index, results[index], function(index));
  }
  cudaFreeHost(results);
}
