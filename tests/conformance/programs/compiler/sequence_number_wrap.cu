// A 32-bit sequence number passes 2^31 within a block. It is widened as signed, and an epoch makes it an index again.
#include "arrays.h"

__global__ void place(const int* values, const long long* epochs, int* out, unsigned first) {
  int sequence = int(first + threadIdx.x);
  out[threadIdx.x] = values[epochs[threadIdx.x] + sequence];
}

int main() {
  const unsigned first = 0x7fffffec;
  std::vector<int> values(64);
  std::vector<long long> epochs(64);
  for (int t = 0; t < 64; ++t) values[t] = t * 7 + 1, epochs[t] = t - (long long)int(first + t);
  int* out = upload(std::vector<int>(64));
  place<<<1, 64>>>(upload(values), upload(epochs), out, first);
  compare("sequence numbers", out, values);
}
