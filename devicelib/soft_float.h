// IEEE 754 on integers, for any binary format and rounding direction.
#pragma once

#include "abi/floats.h"
#include "devicelib/helper.h"

typedef struct {
  int exponentBits, mantissaBits;
} Format;

#define F16 ((Format){5, 10})
#define BF16 ((Format){8, 7})
#define F32 ((Format){8, 23})
#define F64 ((Format){11, 52})

LOCAL int biasOf(Format format) { return (1 << (format.exponentBits - 1)) - 1; }
LOCAL ulong signOf(Format format) { return 1UL << (format.exponentBits + format.mantissaBits); }
LOCAL ulong infinityOf(Format format) { return signOf(format) - (1UL << format.mantissaBits); }
LOCAL ulong nanOf(Format format) { return signOf(format) - 1; }
LOCAL ulong withSign(Format format, bool negative, ulong magnitude) {
  return (negative ? signOf(format) : 0) | magnitude;
}

// significand * 2^exponent. The significand's lowest bit may be sticky: it then stands for any that were lost.
typedef struct {
  bool negative, isInfinite, isNan;
  int exponent;
  ulong significand;
} Real;

// A normal number's significand starts here, which leaves room for a carry.
#define LEADING_BIT 62
// So low that a product of zero is the smaller term of any sum.
#define EXPONENT_OF_ZERO (-8192)

// Shifts are done in 32-bit words, since IGC emulates a 64-bit shift by a variable count with three branches on an Arc.
LOCAL ulong shiftLeft(ulong value, int count) {
  uint2 words = as_uint2(value);
  words = count & 32 ? (uint2)(0, words.x) : words;
  return as_ulong((uint2)(words.x << count, words.y << count | words.x >> 1 >> ~count));
}

// Shifts 128 bits by less than 128, and ORs the bits that fall out into the lowest.
LOCAL uint4 shiftWordsRightSticky(uint4 words, int count) {
  words = count & 64 ? (uint4)(words.z | ((words.x | words.y) != 0), words.w, 0, 0) : words;
  words = count & 32 ? (uint4)(words.y | (words.x != 0), words.z, words.w, 0) : words;
  uint4 fallen = words << 1 << (uint)~count;
  return words >> (uint)count | (uint4)(fallen.y | (fallen.x != 0), fallen.z, fallen.w, 0);
}

LOCAL ulong shiftRightSticky(ulong value, int count) {
  return as_ulong(shiftWordsRightSticky((uint4)(as_uint2(value), 0, 0), min(count, 63) & 63).lo);
}

LOCAL bool isZero(Real a) { return a.significand == 0; }

LOCAL Real normalized(Real a) {
  int shift = (int)clz(a.significand) - (63 - LEADING_BIT);
  a.exponent = isZero(a) ? EXPONENT_OF_ZERO : a.exponent - shift;
  a.significand = shiftLeft(a.significand, shift);
  return a;
}

// A subnormal number is not normalized, as few operations need that.
LOCAL Real unpack(Format format, ulong bits) {
  int largest = 2 * biasOf(format) + 1, biased = (int)(bits >> format.mantissaBits) & largest;
  ulong fraction = bits & ((1UL << format.mantissaBits) - 1), whole = biased ? 1UL << LEADING_BIT : 0;
  return (Real){.negative = (bits & signOf(format)) != 0,
                .isInfinite = biased == largest && fraction == 0,
                .isNan = biased == largest && fraction != 0,
                .exponent = max(biased, 1) - biasOf(format) - LEADING_BIT,
                .significand = whole | fraction << (LEADING_BIT - format.mantissaBits)};
}

LOCAL bool roundsAway(bool negative, uint rounding) { return rounding == (negative ? kFerryDown : kFerryUp); }

// Shifts a magnitude by at least 2, and rounds it by its guard and sticky bits.
LOCAL ulong shiftRightRounding(ulong value, int count, bool negative, uint rounding) {
  ulong quarters = shiftRightSticky(value, count - 2);
  ulong increment = rounding == kFerryNearestEven ? 1 + (quarters >> 2 & 1) : roundsAway(negative, rounding) ? 3 : 0;
  return (quarters + increment) >> 2;
}

LOCAL ulong pack(Format format, Real a, uint rounding) {
  int zeros = (int)clz(a.significand);
  int biased = a.exponent + 63 - zeros + biasOf(format);
  int dropped = 63 - format.mantissaBits + max(1 - biased, 0);
  // The leading bit, and a carry out of the rounding, both add to the exponent.
  ulong magnitude = ((ulong)min(max(biased - 1, 0), 2 * biasOf(format)) << format.mantissaBits) +
                    shiftRightRounding(shiftLeft(a.significand, zeros), dropped, a.negative, rounding);
  bool mayOverflow = rounding == kFerryNearestEven || roundsAway(a.negative, rounding);
  magnitude = isZero(a) ? 0 : min(magnitude, infinityOf(format) - !mayOverflow);
  return a.isNan ? nanOf(format) : withSign(format, a.negative, a.isInfinite ? infinityOf(format) : magnitude);
}

// A product's sign, exponent and special cases. The caller multiplies the significands.
LOCAL Real productWithoutSignificand(Real a, Real b) {
  return (Real){.negative = a.negative != b.negative,
                .isInfinite = a.isInfinite || b.isInfinite,
                .isNan = a.isNan || b.isNan || (a.isInfinite && isZero(b)) || (isZero(a) && b.isInfinite),
                .exponent = isZero(a) || isZero(b) ? EXPONENT_OF_ZERO : a.exponent + b.exponent};
}

// Keeps the high 64 bits and a sticky bit. That rounds correctly if the factors are normalized, or came from f32.
LOCAL Real multiply(Real a, Real b) {
  Real product = productWithoutSignificand(a, b);
  product.exponent += 64;
  product.significand = mul_hi(a.significand, b.significand) | (a.significand * b.significand != 0);
  return product;
}

// Gives the sum of the finite parts of `a` and `b` its infinities, its NaNs and the sign of its zero.
LOCAL Real completeSum(Real sum, Real a, Real b, uint rounding) {
  bool opposed = a.negative != b.negative;
  sum.isInfinite = a.isInfinite || b.isInfinite;
  sum.isNan = a.isNan || b.isNan || (a.isInfinite && b.isInfinite && opposed);
  sum.negative = isZero(sum) && opposed ? rounding == kFerryDown : sum.negative;
  sum.negative = a.isInfinite ? a.negative : b.isInfinite ? b.negative : sum.negative;
  return sum;
}

// Each term must be normalized or freshly unpacked, and have a few low bits of zeros to serve as guard bits.
LOCAL Real add(Real a, Real b, uint rounding) {
  bool ordered = a.exponent > b.exponent;
  int exponent = max(a.exponent, b.exponent);
  ulong kept = ordered ? a.significand : b.significand;
  ulong shifted = shiftRightSticky(ordered ? b.significand : a.significand, exponent - min(a.exponent, b.exponent));
  Real sum = {.negative = ordered == (kept > shifted) ? a.negative : b.negative,
              .exponent = exponent,
              .significand = a.negative == b.negative ? kept + shifted : max(kept, shifted) - min(kept, shifted)};
  return completeSum(sum, a, b, rounding);
}
