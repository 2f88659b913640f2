// The number formats of the ALUs. Arithmetic rounds as the host thread's MXCSR register says.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "virtual_gpu/common/small_floats.h"

namespace rdna {

using virtual_gpu::Bfloat;
using virtual_gpu::Half;

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, uint64_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>;

template <class T>
constexpr unsigned kWidth = sizeof(T) * 8;

template <class T>
BitsOf<T> bitsOf(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

// The value in the low bits of a register.
template <class T>
T fromBits(uint64_t bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else {
    return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
  }
}

// The fields of Half, float or double.
template <class T>
struct Format {
  using Bits = BitsOf<T>;
  static constexpr int kFractionBits = sizeof(T) == 8 ? 52 : sizeof(T) == 4 ? 23 : 10;
  static constexpr Bits kSign = Bits{1} << (kWidth<T> - 1);
  static constexpr Bits kMagnitude = kSign - 1;
  static constexpr Bits kSmallestNormal = Bits{1} << kFractionBits;
  static constexpr Bits kInfinity = kSign - kSmallestNormal;
  static constexpr Bits kQuiet = kSmallestNormal / 2;
  static constexpr Bits kInvalid = kSign | kInfinity | kQuiet;
  static constexpr int kBias = kInfinity >> (kFractionBits + 1);
  static constexpr Bits kOne = Bits{kBias} << kFractionBits;
};

template <class T>
BitsOf<T> magnitudeBits(T value) {
  return bitsOf(value) & Format<T>::kMagnitude;
}

template <class T>
int biasedExponent(T value) {
  return magnitudeBits(value) >> Format<T>::kFractionBits;
}

template <class T>
bool isNegative(T value) {
  return bitsOf(value) & Format<T>::kSign;
}

template <class T>
bool isNan(T value) {
  return magnitudeBits(value) > Format<T>::kInfinity;
}

template <class T>
bool isInfinite(T value) {
  return magnitudeBits(value) == Format<T>::kInfinity;
}

template <class T>
bool isSignalling(T value) {
  return isNan(value) && !(bitsOf(value) & Format<T>::kQuiet);
}

template <class T>
T quieted(T value) {
  return fromBits<T>(bitsOf(value) | Format<T>::kQuiet);
}

template <class T>
T flushed(T value) {
  return biasedExponent(value) == 0 ? fromBits<T>(bitsOf(value) & Format<T>::kSign) : value;
}

// Floats are ordered as in IEEE mode: -0 is less than +0, a quiet NaN loses, and a signalling one wins.
template <bool kGreater, class T>
T extreme(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return (a < b) == kGreater ? b : a;
  } else {
    if (isSignalling(a)) return quieted(a);
    if (isSignalling(b)) return quieted(b);
    if (isNan(a)) return b;
    if (isNan(b)) return a;
    return (a == b ? isNegative(a) : a < b) == kGreater ? b : a;
  }
}

template <class T>
T minimum(T a, T b) {
  return extreme<false>(a, b);
}

template <class T>
T maximum(T a, T b) {
  return extreme<true>(a, b);
}

// IEEE 754-2019's minimumNumber and maximumNumber, in which any NaN loses.
template <bool kGreater, class T>
T extremeNumber(T a, T b) {
  if (isNan(a)) return isNan(b) ? quieted(a) : b;
  return isNan(b) ? a : extreme<kGreater>(a, b);
}

// Its minimum and maximum, in which any NaN wins.
template <bool kGreater, class T>
T extremeOrNan(T a, T b) {
  if (isSignalling(a) || isSignalling(b)) return extreme<kGreater>(a, b);
  return isNan(a) ? a : isNan(b) ? b : extreme<kGreater>(a, b);
}

template <class T, class Wide>
T saturated(Wide value) {
  return static_cast<T>(std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Bit counts give -1 when there is no such bit.
template <class T>
int32_t leadingZeros(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

template <class T>
int32_t trailingZeros(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <class T>
int32_t leadingSignBits(T value) {
  return leadingZeros(bitsOf(value < 0 ? ~value : value));
}

// `width` bits from `offset`, extended as T is signed or not.
template <class T>
T bitField(T value, unsigned offset, unsigned width) {
  if (width == 0) return 0;
  const unsigned unused = kWidth<T> - std::min(width, kWidth<T>);
  return static_cast<T>(bitsOf(value >> offset) << unused) >> unused;
}

// A result with a second one of one bit: SCC, or a lane's carry.
template <class T>
struct WithFlag {
  T value;
  bool flag;
};

inline WithFlag<uint32_t> addWithCarry(uint32_t a, uint32_t b, bool carry) {
  const uint32_t sum = a + b + carry;
  return {sum, carry ? sum <= a : sum < a};
}

inline WithFlag<uint32_t> subtractWithBorrow(uint32_t a, uint32_t b, bool borrow) {
  return {a - b - borrow, borrow ? a <= b : a < b};
}

// A comparison's condition is the set of outcomes for which it holds; the ISA numbers conditions in the same way.
enum Outcome : uint32_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class T>
bool satisfies(T a, T b, uint32_t condition) {
  return (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered) & condition;
}

}  // namespace rdna
