// Discrete Fourier transforms of a few points in registers.
#pragma once

#include "libraries/common/kernels/numbers.h"

namespace ferry::cufft {

using namespace libraries;

// e^(-2 pi i k / kLength), by a Taylor series at compile time.
template <class R, int kLength>
struct Roots {
  Complex<R> at[kLength]{};

  constexpr Roots() {
    constexpr int kTerms = 24;
    for (int k = 0; k < kLength; ++k) {
      // The nearest quarter turn is exact, and leaves a small angle.
      const int quarters = (8 * k + kLength) / (2 * kLength);
      const double angle = 1.5707963267948966 * (4 * k - quarters * kLength) / kLength;
      Complex<double> root{1, 0};
      for (int term = kTerms; term > 0; --term) root = {1 + root.im * angle / term, -root.re * angle / term};
      for (int turn = 0; turn < quarters; ++turn) root = {root.im, -root.re};
      at[k] = {static_cast<R>(root.re), static_cast<R>(root.im)};
    }
  }
};

// For a `k` that is known once loops are unrolled.
template <int kLength, class R>
FERRY_DEVICE Complex<R> timesRoot(Complex<R> value, int k) {
  constexpr Roots<R, kLength> kRoots;
  if (k == 0) return value;
  if (4 * k == kLength) return {value.im, -value.re};
  return value * kRoots.at[k];
}

// For an odd length. Points j and -j meet the same cosine and opposite sines, which saves three products of four.
template <int kLength, class R>
FERRY_DEVICE void bySymmetry(Complex<R> (&points)[kLength]) {
  constexpr Roots<R, kLength> kRoots;
  constexpr int kPairs = kLength / 2;
  const Complex<R> first = points[0];
  Complex<R> sums[kPairs + 1], differences[kPairs + 1];
#pragma unroll
  for (int j = 1; j <= kPairs; ++j) {
    sums[j] = points[j] + points[kLength - j];
    differences[j] = points[j] - points[kLength - j];
    points[0] = points[0] + sums[j];
  }
#pragma unroll
  for (int k = 1; k <= kPairs; ++k) {
    Complex<R> even = first, odd{-0.0, -0.0};  // Adding to -0 is free.
#pragma unroll
    for (int j = 1; j <= kPairs; ++j) {
      const Complex<R> root = kRoots.at[j * k % kLength];
      even = even + Complex<R>{sums[j].re * root.re, sums[j].im * root.re};
      odd = odd + Complex<R>{-differences[j].im * root.im, differences[j].re * root.im};
    }
    points[k] = even + odd;
    points[kLength - k] = even - odd;
  }
}

// In place, and in natural order. An even length is halved (Cooley and Tukey's decimation in time).
template <int kLength, class R>
FERRY_DEVICE void butterfly(Complex<R> (&points)[kLength]) {
  if constexpr (kLength % 2) {
    bySymmetry(points);
  } else {
    constexpr int kHalf = kLength / 2;
    Complex<R> even[kHalf], odd[kHalf];
#pragma unroll
    for (int j = 0; j < kHalf; ++j) even[j] = points[2 * j], odd[j] = points[2 * j + 1];
    butterfly(even);
    butterfly(odd);
#pragma unroll
    for (int k = 0; k < kHalf; ++k) {
      const Complex<R> turned = timesRoot<kLength>(odd[k], k);
      points[k] = even[k] + turned;
      points[k + kHalf] = even[k] - turned;
    }
  }
}

}  // namespace ferry::cufft
