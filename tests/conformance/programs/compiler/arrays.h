// Moves arrays to the device, and reports how many elements came back wrong.
#pragma once

#include <cstdint>
#include <cstdio>
#include <vector>

template <class T>
T* upload(const std::vector<T>& values) {
  T* device;
  cudaMalloc(&device, values.size() * sizeof(T));
  cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <class T>
void compare(const char* what, const T* device, const std::vector<T>& want) {
  std::vector<T> got(want.size());
  cudaError_t status = cudaMemcpy(got.data(), device, got.size() * sizeof(T), cudaMemcpyDeviceToHost);
  size_t wrong = 0;
  for (size_t i = 0; i < got.size(); ++i) wrong += got[i] != want[i];
  printf("%s: %s, %zu of %zu wrong\n", what, cudaGetErrorName(status), wrong, got.size());
}
