// Threads act on the sign of an unsigned counter that passes 2^31 within the block. The counter indexes nothing.
#include "arrays.h"

__global__ void markBelow(int* out, unsigned first, int limit) {
  if (int(first + threadIdx.x) < limit) out[threadIdx.x] = 1;
}

int main() {
  for (unsigned first : {0xffffffe0u, 0x7fffffe0u, 0x80000010u}) {
    std::vector<int> want(128);
    int* out = upload(want);
    for (unsigned t = 0; t < 128; ++t) want[t] = int(first + t) < 9;
    markBelow<<<1, 128>>>(out, first, 9);
    printf("from %#x, ", first);
    compare("marks", out, want);
  }
}
