// Warp collectives. The lanes that call one together may form several groups, each named by its member mask.
#include "devicelib/threads.h"

// The members whose value equals the caller's. Each iteration takes the lanes that equal the first one left.
#define MATCH(bits, T)                             \
  uint ferry_match_##bits(uint mask, T value) {    \
    uint peers = 0;                                \
    for (uint left = ballot32(true); left != 0;) { \
      uint leader = firstLane(left);               \
      bool agrees = AGREES_##bits(value, leader);  \
      uint group = ballot32(agrees);               \
      peers = agrees ? group : peers;              \
      left &= ~group;                              \
    }                                              \
    return peers & mask;                           \
  }
#define AGREES_32(value, lane) ((uint)(value) == shuffle32((uint)(value), lane))
#define AGREES_64(value, lane) (AGREES_32(value, lane) & AGREES_32((value) >> 32, lane))

MATCH(32, uint)
MATCH(64, ulong)

// A whole warp does a butterfly reduction. Any other group loops over the active lanes, and combines its members.
#define REDUCE(name, T, identity, combined)                         \
  uint ferry_reduce_##name(uint mask, uint value, uint lane) {      \
    T a = value;                                                    \
    if (ballot32(mask == ~0u) == ~0u) {                             \
      for (uint step = 16; step > 0; step /= 2) {                   \
        T b = shuffle32(a, lane ^ step);                            \
        a = combined;                                               \
      }                                                             \
      return a;                                                     \
    }                                                               \
    a = identity;                                                   \
    for (uint left = ballot32(true); left != 0; left &= left - 1) { \
      T b = shuffle32(value, firstLane(left));                      \
      a = mask & left & -left ? combined : a;                       \
    }                                                               \
    return a;                                                       \
  }

REDUCE(add, uint, 0, (a + b))
REDUCE(and, uint, ~0u, (a & b))
REDUCE(or, uint, 0, (a | b))
REDUCE(xor, uint, 0, (a ^ b))
REDUCE(min_u, uint, UINT_MAX, min(a, b))
REDUCE(max_u, uint, 0, max(a, b))
REDUCE(min_s, int, INT_MAX, min(a, b))
REDUCE(max_s, int, INT_MIN, max(a, b))
