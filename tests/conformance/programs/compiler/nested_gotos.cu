// Irreducible loops within each other, which threads enter at different places.
#include "arrays.h"

__host__ __device__ void wander(unsigned t, unsigned first, unsigned limit, const unsigned* in, unsigned* out) {
  unsigned value = t * 96 + 1;
  int outer = value % 6, inner;
  if ((t * 23 + 1) % 4 == 0) goto rest;
work:
  inner = t % 6;
  goto test;
again:
  if (value % 4 == 0) goto step;
test:
  if (first + t > limit && inner-- > 0) goto again;
step:
  value = value * 5 + 1;
  if (inner-- > 0) goto again;
  out[t] = in[t * 3 % 64];
  if (outer-- > 0) goto work;
rest:
  if (t & 4) out[64 + t] += in[t ^ 16];
  if (outer-- > 0) goto work;
}

__global__ void kernel(unsigned first, unsigned limit, const unsigned* __restrict__ in, unsigned* out) {
  wander(threadIdx.x, first, limit, in, out);
}

int main() {
  std::vector<unsigned> in(64), want(128);
  unsigned* out = upload(want);
  for (unsigned t = 0; t < 64; ++t) in[t] = 100 + t;
  for (unsigned t = 0; t < 64; ++t) wander(t, 10, 38, in.data(), want.data());
  kernel<<<1, 64>>>(10, 38, upload(in), out);
  compare("wanderers", out, want);
}
