// Elementary functions of f32 and f64, to within a few units in the last place.
#pragma once

#include "libraries/common/kernels/numbers.h"

namespace ferry::libraries {

template <class W>
struct Format;

template <>
struct Format<float> {
  using Bits = int;
  static constexpr int kFraction = 23, kBias = 127, kExpTerms = 7, kLogTerms = 5;
  static constexpr float kLn2High = 0x1.62ep-1f, kLn2Low = 0x1.0bfbe8p-15f;
};

template <>
struct Format<double> {
  using Bits = long;
  static constexpr int kFraction = 52, kBias = 1023, kExpTerms = 13, kLogTerms = 11;
  static constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
};

template <class W>
constexpr W kInfinity = __builtin_inff();
template <class W>
constexpr W kNan = __builtin_nanf("");

template <class W>
FERRY_DEVICE W larger(W a, W b) {
  return a > b ? a : b;
}

template <class W>
FERRY_DEVICE W powerOfTwo(int exponent) {
  using F = Format<W>;
  return __builtin_bit_cast(W, static_cast<F::Bits>(exponent + F::kBias) << F::kFraction);
}

// e^x - subtrahend, which keeps its accuracy near zero if that is 1. With x = k ln 2 + r (Cody and Waite), e^r - 1 is a
// Taylor series.
template <class W>
FERRY_DEVICE W exponential(W x, W subtrahend = 0) {
  using F = Format<W>;
  constexpr W kLimit = F::kBias;  // Beyond it every result is zero or infinite.
  const W bounded = x > kLimit ? kLimit : x > -kLimit ? x : -kLimit;
  const W k = __builtin_elementwise_roundeven(bounded * W(1.4426950408889634));
  const W r = bounded - k * F::kLn2High - k * F::kLn2Low;
  W series = 0;
#pragma unroll
  for (int term = F::kExpTerms; term > 0; --term) series = (1 + series) * (r * (W(1) / term));
  // In two factors, so that neither overflows.
  const int exponent = static_cast<int>(k), half = exponent / 2;
  const W far = (1 + series) * powerOfTwo<W>(half) * powerOfTwo<W>(exponent - half) - subtrahend;
  return x != x ? x : exponent == 0 ? series + (1 - subtrahend) : far;
}

// With x = 2^k m and m near 1, ln m = 2 atanh((m - 1) / (m + 1)) is a series too.
template <class W>
FERRY_DEVICE W logarithm(W x) {
  using F = Format<W>;
  using Bits = F::Bits;
  if (!(x > 0 && x < kInfinity<W>)) return x == 0 ? -kInfinity<W> : x < 0 ? kNan<W> : x;
  const int lift = x < 1 ? F::kFraction : 0;  // Makes a subnormal number normal.
  const Bits bits = __builtin_bit_cast(Bits, x * powerOfTwo<W>(lift));
  const Bits exponent = (bits - __builtin_bit_cast(Bits, W(0.7071067811865476))) >> F::kFraction;
  const W m = __builtin_bit_cast(W, bits - (exponent << F::kFraction)), s = (m - 1) / (m + 1);
  W series = 0;
#pragma unroll
  for (int term = F::kLogTerms - 1; term >= 0; --term) series = series * (s * s) + W(2) / (2 * term + 1);
  const W k = static_cast<int>(exponent) - lift;
  return k * F::kLn2High + (s * series + k * F::kLn2Low);
}

template <class W>
FERRY_DEVICE W sigmoid(W x) {
  return 1 / (1 + exponential(-x));
}

template <class W>
FERRY_DEVICE W hyperbolicTangent(W x) {
  const W drop = exponential<W>(-2 * __builtin_elementwise_abs(x), 1);
  return __builtin_elementwise_copysign(drop / (2 + drop), x);
}

template <class W>
FERRY_DEVICE W inverseRoot(W x) {
  return 1 / __builtin_elementwise_sqrt(x);
}

}  // namespace ferry::libraries
