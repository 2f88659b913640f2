// Accesses at one address for all threads, which would fault, on paths that no thread takes.
#include "arrays.h"

__global__ void global(int* out, const int* absent, int count, int divisor) {
  int t = threadIdx.x;
  if (t * t % 7 < count) out[t] = absent[5] + 100 / divisor;
  out[t] += 1;
}

__global__ void shared(int* out, int index, int count) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = t;
  __syncthreads();
  if (t * t % 7 < count) out[t] = cells[index];
  out[t] += 1;
}

template <class T>
__global__ void local(int* out, int index, int count) {
  T cells[9];
  int t = threadIdx.x;
  for (int i = 0; i < 9; ++i) cells[(i + t) % 9] = T(i);
  if (t * t % 7 < count) out[t] = int(cells[index] + cells[index + 1]);
  out[t] += 1;
}

int main() {
  for (int threads : {40, 64}) {
    int* out = upload(std::vector<int>(threads));
    global<<<1, threads>>>(out, nullptr, 0, 0);
    shared<<<1, threads>>>(out, 0x12345678, 0);
    local<char><<<1, threads>>>(out, 0x12345678, 0);
    local<int><<<1, threads>>>(out, 0x1234567, 0);
    local<double><<<1, threads>>>(out, -0x1234567, 0);
    compare("passed by", out, std::vector<int>(threads, 5));
  }
}
