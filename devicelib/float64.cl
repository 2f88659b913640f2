// f64 on its bits: for directed rounding on every device, and for all of f64 on a device that lacks it.
#include "devicelib/soft_float.h"

#define SPARE_BITS (LEADING_BIT - 52)

typedef ulong2 Wide;  // The low half first.

LOCAL Wide wideSum(Wide a, Wide b) {
  ulong low = a.lo + b.lo;
  return (Wide)(low, a.hi + b.hi + (low < a.lo));
}

LOCAL Wide wideShiftRightSticky(Wide a, int count) {
  uint4 words = shiftWordsRightSticky((uint4)(as_uint2(a.lo), as_uint2(a.hi)), min(count, 127));
  return (Wide)(as_ulong(words.lo), as_ulong(words.hi));
}

ulong ferry_add_f64(ulong a, ulong b, uint rounding) {
  return pack(F64, add(unpack(F64, a), unpack(F64, b), rounding), rounding);
}

ulong ferry_mul_f64(ulong a, ulong b, uint rounding) {
  return pack(F64, multiply(normalized(unpack(F64, a)), normalized(unpack(F64, b))), rounding);
}

// Both terms lie below 2^126, so their signed sum fits. Subnormals need no care: a term that loses bits is still far
// below the last place of the other.
ulong ferry_fma_f64(ulong aBits, ulong bBits, ulong cBits, uint rounding) {
  Real a = unpack(F64, aBits), b = unpack(F64, bBits), c = unpack(F64, cBits),
       product = productWithoutSignificand(a, b);
  Wide first = (Wide)(a.significand * b.significand, mul_hi(a.significand, b.significand));
  Wide second = (Wide)(0, c.significand >> 1);
  int addendExponent = c.exponent - 63, exponent = max(product.exponent, addendExponent);
  bool ordered = product.exponent > addendExponent, opposed = product.negative != c.negative;
  Wide kept = ordered ? first : second;
  Wide shifted = wideShiftRightSticky(ordered ? second : first, exponent - min(product.exponent, addendExponent));

  // ~kept + shifted is one less than shifted - kept, and the complement of kept - shifted.
  Wide total = wideSum(opposed ? ~kept : kept, shifted);
  bool keptIsLarger = (long)total.hi < 0;
  total = keptIsLarger ? ~total : wideSum(total, (Wide)(opposed, 0));

  int excess = 64 - (int)clz(total.hi);
  Real sum = {.negative = ordered == keptIsLarger ? product.negative : c.negative,
              .exponent = exponent + excess,
              .significand = wideShiftRightSticky(total, excess).lo};
  return pack(F64, completeSum(sum, product, c, rounding), rounding);
}

// Division and the square root are high-radix digit recurrences. Each digit is estimated in f32, closely enough that
// the exact remainder, which may be negative, stays small. Its high bits cancel, so it can be computed modulo 2^64.
LOCAL long nearestDigit(long remainder, float scale) { return (int)rint((float)remainder * scale); }

LOCAL ulong withRemainder(ulong estimate, long remainder) { return (estimate - (remainder < 0)) | (remainder != 0); }

ulong ferry_div_f64(ulong aBits, ulong bBits, uint rounding) {
  enum { kDigitBits = 19, kDigits = 3 };
  Real a = normalized(unpack(F64, aBits)), b = normalized(unpack(F64, bBits));
  ulong divisor = (b.significand | 1UL << LEADING_BIT) >> SPARE_BITS, remainder = a.significand >> SPARE_BITS;
  float scale = (1 << kDigitBits) / (float)divisor;
  ulong quotient = 0;
#pragma unroll
  for (int step = 0; step < kDigits; ++step) {
    long digit = nearestDigit(remainder, scale);
    quotient = (quotient << kDigitBits) + digit;
    remainder = (remainder << kDigitBits) - digit * divisor;
  }
  Real result = {.negative = a.negative != b.negative,
                 .isInfinite = a.isInfinite || isZero(b),
                 .isNan = a.isNan || b.isNan || (a.isInfinite && b.isInfinite) || (isZero(a) && isZero(b)),
                 .exponent = a.exponent - b.exponent - kDigits * kDigitBits,
                 .significand = b.isInfinite ? 0 : withRemainder(quotient, remainder)};
  return pack(F64, result, rounding);
}

ulong ferry_sqrt_f64(ulong bits, uint rounding) {
  enum { kDigitBits = 15, kDigits = 2 };
  Real a = normalized(unpack(F64, bits));
  int shift = SPARE_BITS - (a.exponent & 1);
  ulong square = (a.significand | 1UL << LEADING_BIT) >> shift;
  float estimate = sqrt((float)square), scale = (1 << kDigitBits) / (2 * estimate);
  ulong root = (uint)estimate;
#pragma unroll
  for (int step = 0; step < kDigits; ++step) {
    root = (root << kDigitBits) + nearestDigit(square - root * root, scale);
    square <<= 2 * kDigitBits;
    scale *= 1.0f / (1 << kDigitBits);
  }
  a.isNan |= a.negative && !isZero(a);
  a.exponent = (a.exponent + shift) / 2 - kDigits * kDigitBits;
  a.significand = isZero(a) ? 0 : withRemainder(root, square - root * root);
  return pack(F64, a, rounding);
}

LOCAL bool isNanBits(ulong a) { return (a & ~signOf(F64)) > infinityOf(F64); }

// An integer key that orders as the values do. Both zeros give 0.
LOCAL long rankOf(ulong a) { return (long)a < 0 ? signOf(F64) - a : a; }

// A FerryOrdering.
uint ferry_compare_f64(ulong a, ulong b) {
  uint ordering = rankOf(a) < rankOf(b) ? kFerryLess : rankOf(a) > rankOf(b) ? kFerryGreater : kFerryEqual;
  return isNanBits(a) || isNanBits(b) ? kFerryUnordered : ordering;
}

ulong ferry_min_f64(ulong a, ulong b) {
  uint ordering = ferry_compare_f64(a, b);
  return ordering == kFerryEqual ? a | b : ordering == kFerryLess || isNanBits(b) ? a : b;
}

ulong ferry_max_f64(ulong a, ulong b) { return ferry_min_f64(a ^ signOf(F64), b ^ signOf(F64)) ^ signOf(F64); }

// To an integral value.
ulong ferry_round_f64(ulong bits, uint rounding) {
  Real a = unpack(F64, bits);
  if (a.exponent >= -SPARE_BITS) return bits;
  a.significand = shiftRightRounding(a.significand, -a.exponent, a.negative, rounding);
  a.exponent = 0;
  return pack(F64, a, rounding);
}

// Towards zero, for a value in the range of long or ulong.
ulong ferry_truncate_f64(ulong bits) {
  Real a = unpack(F64, bits);
  ulong magnitude = a.exponent > 0 ? a.significand << 1 : a.significand >> min(-a.exponent, 63);
  return a.negative ? -magnitude : magnitude;
}
