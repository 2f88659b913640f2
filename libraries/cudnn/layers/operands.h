// What the arguments of the layers' kernels are made of. Both the host and the device read this.
#pragma once

#include "libraries/cudnn/layers/types.h"

namespace ferry::cudnn::layers {

using Size = long;
using Address = unsigned long long;

constexpr unsigned kBlockThreads = 256;

// In both precisions, so that only the f64 kernels use f64, which some devices emulate.
struct Number {
  constexpr Number(double value = 0) : f64(value), f32(static_cast<float>(value)) {}

  double f64;
  float f32;
};

// How a result is stored: as alpha result + beta old, where the old value is not read if beta is zero.
struct Blend {
  Number alpha = 1, beta = 0;
};

struct Clamp {
  Number low = -__builtin_inf(), high = __builtin_inf();
  bool keepsNans = true;
};

// Divides numbers below 2^31 by multiplying (Granlund and Montgomery).
struct Divisor {
  unsigned value, multiplier, shift;
};

constexpr int kMostOperands = 6;

// Numbers the elements of a shape, and finds each of them in several tensors.
struct IndexSpace {
  struct Axis {
    Divisor size;
    unsigned strides[kMostOperands];
  };

  unsigned count;
  int rank;
  Axis axes[8];  // The fastest first.
};

// A shape split into the dimensions that are kept and those that are summed over. A block is a tile of threads, with a
// column for each of several kept elements. The grid's x covers those, and its y slices the reduced ones.
struct Reduction {
  IndexSpace kept, reduced;
  unsigned columns;  // A power of two.
};

}  // namespace ferry::cudnn::layers
