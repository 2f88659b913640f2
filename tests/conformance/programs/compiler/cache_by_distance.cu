// A software cache: the distance from a table to its copy in shared memory is added to addresses that hit.
#include "arrays.h"

__global__ void lookUp(const int* table, const int* keys, int* out, int rounds) {
  __shared__ int cache[64];
  cache[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  const uintptr_t distance = uintptr_t(cache) - uintptr_t(table);
  int sum = 0;
  for (int i = 0; i < rounds; ++i) {
    int key = keys[i * 64 + threadIdx.x];
    sum += *reinterpret_cast<const int*>(uintptr_t(table + key) + (key < 64 ? distance : 0));
  }
  out[threadIdx.x] = sum;
}

int main() {
  std::vector<int> table(128), keys(3 * 64), want(64);
  for (int i = 0; i < 128; ++i) table[i] = i * i + 1;
  for (int i = 0; i < 3 * 64; ++i) want[i % 64] += table[keys[i] = i * 37 % 128];
  int* out = upload(std::vector<int>(64));
  lookUp<<<1, 64>>>(upload(table), upload(keys), out, 3);
  compare("cached look-ups", out, want);
}
