// Integer instructions that take more than a few operations, or that a GPU may have as one.
#include "devicelib/helper.h"

uint ferry_reverse_bits(uint x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
  return x << 16 | x >> 16;
}

// A selector's low three bits choose a byte of b:a; its fourth asks for that byte's sign instead.
LOCAL uint selectedByte(uint a, uint b, uint selector) {
  uint byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
  return selector & 8 ? (byte >> 7) * 0xff : byte;
}

uint ferry_permute(uint a, uint b, uint selector) {
  return selectedByte(a, b, selector) | selectedByte(a, b, selector >> 4) << 8 |
         selectedByte(a, b, selector >> 8) << 16 | selectedByte(a, b, selector >> 12) << 24;
}

// The position of the offset'th set bit from `base`, upwards or downwards; all ones if there is none.
uint ferry_find_nth_set(uint mask, uint base, uint offset) {
  int wanted = (int)offset;
  if (base > 31) return ~0u;
  if (wanted == 0) return mask >> base & 1 ? base : ~0u;
  uint candidates = wanted > 0 ? mask >> base : ferry_reverse_bits(mask << (31 - base));
  uint rank = abs(wanted);
  if (rank > popcount(candidates)) return ~0u;
  uint distance = 0;
  for (uint step = 16; step > 0; step /= 2) {
    if (popcount(candidates & ((1u << (distance + step)) - 1)) < rank) distance += step;
  }
  return wanted > 0 ? base + distance : base - distance;
}

#define DOT4(name, A, B)                                              \
  uint ferry_dot4_##name(uint a, uint b, uint c) {                    \
    A##4 x = as_##A##4(a);                                            \
    B##4 y = as_##B##4(b);                                            \
    return c + x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3; \
  }

DOT4(uu, uchar, uchar)
DOT4(us, uchar, char)
DOT4(su, char, uchar)
DOT4(ss, char, char)
