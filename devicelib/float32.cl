// f32 and 16-bit arithmetic that the IR lacks.
//
// Directed rounding takes the device's result to nearest, finds on which side the exact result lies, and steps to the
// neighbour if need be. Given normal operands, that also works on a device that flushes subnormals.
#include "devicelib/soft_float.h"

float ferry_cvt_bf16_f32(float a, uint rounding);

LOCAL float roundDirected(float nearest, bool negative, bool exactIsBelow, bool exactIsAbove, uint rounding) {
  bool away = roundsAway(negative, rounding);
  bool tooSmall = negative ? exactIsBelow : exactIsAbove, tooLarge = negative ? exactIsAbove : exactIsBelow;
  return rounding == kFerryNearestEven ? nearest
                                       : as_float(as_uint(nearest) + (tooSmall && away) - (tooLarge && !away));
}

// Whether a * b + c is below zero. If it underflows, its zero still has its sign; an exact zero is positive.
LOCAL bool isNegative(float a, float b, float c) { return as_uint(fma(a, b, c)) - as_uint(-0.0f) <= as_uint(INFINITY); }

// For an operation whose residual, the exact result less `nearest`, has the sign of a * b + c.
LOCAL float roundByResidual(float nearest, float a, float b, float c, uint rounding) {
  return roundDirected(nearest, as_int(nearest) < 0, isNegative(a, b, c), isNegative(-a, b, -c), rounding);
}

float ferry_add_f32(float a, float b, uint rounding) {
  float sum = rounding == kFerryDown ? -(-a - b) : a + b;  // x + -x is -0 only when rounding down.
  bool ordered = fabs(a) > fabs(b);
  float smaller = ordered ? b : a, added = sum - (ordered ? a : b);
  return roundDirected(sum, as_int(sum) < 0, (smaller < added), (smaller > added), rounding);
}

float ferry_mul_f32(float a, float b, uint rounding) { return roundByResidual(a * b, a, b, -(a * b), rounding); }

float ferry_div_f32(float a, float b, uint rounding) {
  float quotient = a / b;
  return roundByResidual(quotient, -quotient, fabs(b), b < 0 ? -a : a, rounding);
}

float ferry_sqrt_f32(float a, uint rounding) {
  float root = sqrt(a);
  return roundByResidual(root, -root, root, fabs(a), rounding);
}

// The fast path, for a product under half of `c` and a finite `c` far above the subnormals. The result then has the
// sign of `c`, their difference is exact, and there is no NaN. NVIDIA's expf has such an fma, with a constant `c`.
float ferry_fma_small_product_f32(float a, float b, float c, uint rounding) {
  float nearest = fma(a, b, c);
  bool below = as_int(fma(a, b, c - nearest)) < 0, above = as_int(fma(-a, b, nearest - c)) < 0;
  return roundDirected(nearest, c < 0, below, above, rounding);
}

float ferry_fma_f32(float a, float b, float c, uint rounding) {
  if (FERRY_IS_SMALL_PRODUCT(fabs(a * b), fabs(c))) return ferry_fma_small_product_f32(a, b, c, rounding);
  Real product = normalized(multiply(unpack(F32, as_uint(a)), unpack(F32, as_uint(b))));
  return as_float((uint)pack(F32, add(product, unpack(F32, as_uint(c)), rounding), rounding));
}

// Of bf16 values held as f32.
float ferry_fma_bf16(float a, float b, float c) {
  // Double rounding, to f32 and then to bf16, is wrong only if the first is inexact and lands on a tie of the second.
  // The product is exact in f32, so that needs a `c` far below it. The residual then says which way to break the tie.
  float nearest = fma(a, b, c), error = fma(a, b, -nearest) + c;
  bool falseTie = (as_uint(nearest) & 0xffff) == 0x8000 && fabs(error) > 0;
  int step = (as_int(error) ^ as_int(nearest)) < 0 ? -1 : 1;
  return ferry_cvt_bf16_f32(as_float(as_uint(nearest) + (falseTie ? step : 0)), kFerryNearestEven);
}

// min and max ignore a NaN operand, and order -0 below +0. The call is outside the conditional expression so that
// the latter becomes a select and not a branch.
#define EXTREME(name, T, Bits, plain, combine)                                   \
  T ferry_##name(T a, T b) {                                                     \
    T unequal = plain(a, b);                                                     \
    return a == b ? as_##T((Bits)(as_##Bits(a) combine as_##Bits(b))) : unequal; \
  }
#define EXTREMES(suffix, T, Bits) EXTREME(min_##suffix, T, Bits, fmin, |) EXTREME(max_##suffix, T, Bits, fmax, &)

EXTREMES(f16, half, ushort)
EXTREMES(f32, float, uint)
