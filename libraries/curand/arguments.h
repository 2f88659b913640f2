// What the host passes to the kernels.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::curand {

using namespace libraries;

constexpr int kBlockThreads = 128;

enum class Distribution : unsigned char { Bits, Uniform, Normal, Poisson };

// What a call asks for.
struct Request {
  Distribution distribution;
  int valueBytes;
  bool isExponentiated = false;
  double mean = 0, deviation = 0;  // Poisson's mean is its lambda.
  float narrowMean = 0, narrowDeviation = 0;
  Address values = 0;
  Size count = 0;
};

// A pseudorandom generator has many subsequences, which take turns to give a *draw* of one, two or four values.
struct Draws {
  Request request;
  Address states;
  int subsequences, first;
  int skipped;      // The values of the first draw that an earlier call has given.
  bool spendsLast;  // Or else a draw that the call ends in the middle of is left for the next call to repeat.
};

// A dimension of Sobol's sequence. The 32-bit generators take the high halves.
struct SobolDimension {
  unsigned long long directions[64], shift;
};

// The grid's y is the dimension.
struct SobolPoints {
  Request request;  // Its count is of one dimension.
  Address dimensions;
  unsigned long long first;
};

}  // namespace ferry::curand
