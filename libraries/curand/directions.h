// The direction vectors of Sobol's sequence.
#pragma once

#include <cstdint>

#include "libraries/curand/arguments.h"

namespace ferry::curand {

constexpr unsigned kMostDimensions = 20000;

// A primitive polynomial modulo 2, and as many odd first numbers as its degree.
struct SobolRecurrence {
  uint32_t polynomial, first[18];
};

// Those that S. Joe and F. Y. Kuo chose for even projections on two dimensions (2008). joe_kuo.py defines it.
extern const SobolRecurrence kJoeKuo[kMostDimensions];

SobolDimension sobolDimension(unsigned dimension, bool isScrambled);

}  // namespace ferry::curand
