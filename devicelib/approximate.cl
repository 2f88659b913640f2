// PTX's approximate instructions, each under its own name.
//
// The forms without .ftz scale subnormals into range and call those with it, so a target whose own instructions flush
// need replace only the latter.
#include "devicelib/helper.h"

#define MANTISSA_BITS (FLT_MANT_DIG - 1)
#define SCALE_BITS 24
#define SCALE 0x1p24f
#define ROOT_OF_SCALE 0x1p12f

LOCAL bool isTiny(float a) { return fabs(a) < FLT_MIN; }

LOCAL float flush(float a) { return isTiny(a) ? as_float(as_uint(a) & as_uint(-0.0f)) : a; }

// A power of two that scales `a` so that neither it nor its reciprocal is subnormal.
LOCAL float rangeScale(float a) {
  float magnitude = fabs(a);
  return magnitude < FLT_MIN ? SCALE : magnitude > 1 / FLT_MIN ? 1 / SCALE : 1;
}

// The native reciprocal and one third-order Newton step, since true division takes an Intel GPU some hundred
// instructions. The estimate may have as few as 11 good bits, which the step triples. It is clamped, since it may flush
// a result that is normal.
float ferry_rcp_approx_ftz_f32(float a) {
  float magnitude = fabs(a), estimate = fmax(native_recip(magnitude), FLT_MIN), error = fma(-magnitude, estimate, 1);
  float refined = fma(fma(error, error, error), estimate, estimate);
  return copysign(isTiny(a) ? INFINITY : magnitude > 1 / FLT_MIN ? 0 : refined, a);
}

float ferry_rcp_approx_f32(float a) { return rangeScale(a) * ferry_rcp_approx_ftz_f32(a * rangeScale(a)); }

// The reciprocal of a divisor above 2^126 flushes, which is how the ISA has it.
float ferry_div_approx_ftz_f32(float a, float b) { return flush(flush(a) * ferry_rcp_approx_ftz_f32(b)); }

float ferry_div_approx_f32(float a, float b) {
  float factor = isTiny(b) ? SCALE : 1;
  return a * factor * ferry_rcp_approx_ftz_f32(b * factor);
}

float ferry_div_full_f32(float a, float b) { return a * rangeScale(b) * ferry_rcp_approx_ftz_f32(b * rangeScale(b)); }

float ferry_div_full_ftz_f32(float a, float b) {
  float factor = fabs(b) > 1 / FLT_MIN ? 0.25f : 1;
  return flush(flush(a) * factor * ferry_rcp_approx_ftz_f32(b * factor));
}

float ferry_sqrt_approx_ftz_f32(float a) { return native_sqrt(flush(a)); }

float ferry_sqrt_approx_f32(float a) {
  return ferry_sqrt_approx_ftz_f32(a * (isTiny(a) ? SCALE : 1)) * (isTiny(a) ? 1 / ROOT_OF_SCALE : 1);
}

float ferry_rsqrt_approx_ftz_f32(float a) { return rsqrt(flush(a)); }

// OpenCL's rsqrt scales subnormals itself.
float ferry_rsqrt_approx_f32(float a) { return rsqrt(a); }

// A minimax polynomial over one octave around 1. OpenCL's log2 takes ten times the instructions on an Intel GPU.
float ferry_lg2_approx_ftz_f32(float a) {
  int exponent = (int)(as_uint(a) - as_uint(M_SQRT1_2_F)) >> MANTISSA_BITS;
  float x = as_float(as_uint(a) - (exponent << MANTISSA_BITS)) - 1;
  float series = fma(fma(fma(-0.145733668f, x, 0.236898811f), x, -0.250076333f), x, 0.286707043f);
  series = fma(fma(fma(fma(series, x, -0.360086582f), x, 0.480939434f), x, -0.721357162f), x, 1.44269477f);
  float logarithm = fma(series, x, (float)exponent);
  return isTiny(a) ? -INFINITY : a < 0 ? NAN : a < INFINITY ? logarithm : a;
}

float ferry_lg2_approx_f32(float a) {
  return ferry_lg2_approx_ftz_f32(a * (isTiny(a) ? SCALE : 1)) - (isTiny(a) ? SCALE_BITS : 0);
}

// A polynomial for the fraction, times 2 to the integer part. On a CPU, OpenCL's exp2 is a call that spills every
// vector register.
float ferry_ex2_approx_ftz_f32(float a) {
  const float kLowest = FLT_MIN_EXP - 2, kHighest = FLT_MAX_EXP;  // These give 0 and infinity.
  float clamped = kLowest > a ? kLowest : a;
  clamped = kHighest < clamped ? kHighest : clamped;
  float whole = floor(clamped), x = clamped - whole;
  float series = fma(fma(fma(0.000208179146f, x, 0.00126921665f), x, 0.0096521955f), x, 0.0554960221f);
  series = fma(fma(fma(series, x, 0.240227208f), x, 0.693147182f), x, 1);
  return series * as_float(as_uint(whole + (0x1p23f - kLowest)) << MANTISSA_BITS);
}

float ferry_ex2_approx_f32(float a) {
  bool underflows = a < FLT_MIN_EXP - 1;
  return ferry_ex2_approx_ftz_f32(a + (underflows ? SCALE_BITS : 0)) * (underflows ? 1 / SCALE : 1);
}

// sin(a - halfTurns * pi), negated if `whole` is odd: a Cody-Waite reduction to within pi / 2, then a polynomial.
// OpenCL's sin also reduces huge angles, which the ISA does not ask for, and native_sin has no error bound.
LOCAL float reducedSine(float a, float halfTurns, float whole) {
  const float kRestOfPi = -0x1.777a5cp-24f;
  float x = fma(-halfTurns, kRestOfPi, fma(-halfTurns, M_PI_F, a));
  x = fabs(x) > 2 ? 0 : x;  // Far out the reduction fails, but the result must stay within 1.
  float square = x * x;
  float series = fma(fma(fma(2.59963777e-06f, square, -0.000198064284f), square, 0.00833301473f), square, -0.16666657f);
  float halved = 0.5f * whole, sine = fma(series * square, x, x);
  return halved == floor(halved) ? sine : -sine;
}

float ferry_sin_approx_f32(float a) {
  float halfTurns = rint(a * M_1_PI_F), sine = reducedSine(a, halfTurns, halfTurns), flushed = flush(a);
  return isTiny(a) ? flushed : sine;
}

float ferry_cos_approx_f32(float a) {
  float whole = ceil(a * M_1_PI_F), cosine = reducedSine(a, whole - 0.5f, whole);
  return isTiny(a) ? 1 : cosine;
}

float ferry_sin_approx_ftz_f32(float a) { return ferry_sin_approx_f32(a); }

float ferry_cos_approx_ftz_f32(float a) { return ferry_cos_approx_f32(a); }

float ferry_tanh_approx_f32(float a) {
  float growth = ferry_ex2_approx_ftz_f32(a * (2 * M_LOG2E_F));
  float far = fma(ferry_rcp_approx_ftz_f32(growth + 1), -2, 1);
  return fabs(a) < 0x1p-7f ? a : far;  // Near zero the difference would cancel.
}

double ferry_rsqrt_approx_f64(double a) { return rsqrt(a); }

// The approximate f64 forms take and give only the upper word. Its mantissa is computed in f32, and its exponent apart.
#define UPPER_SIGN 0x80000000u
#define UPPER_MANTISSA_BITS 20
#define UPPER_SMALLEST_NORMAL (1 << UPPER_MANTISSA_BITS)
#define UPPER_ONE 0x3ff00000
#define UPPER_INFINITY 0x7ff00000
#define UPPER_NAN 0x7fffffffu
#define EXTRA_BITS (MANTISSA_BITS - UPPER_MANTISSA_BITS)

// Convert between an f32 near 1 and the upper word of the same value as f64, less that of 1.0.
LOCAL float fromUpper(int aboveOne) { return as_float(as_int(1.0f) + (aboveOne << EXTRA_BITS)); }
LOCAL int toUpper(float a) { return (as_int(a) - as_int(1.0f)) >> EXTRA_BITS; }

uint ferry_rcp_approx_ftz_f64(uint a) {
  int magnitude = a & ~UPPER_SIGN, exponent = (magnitude - UPPER_ONE) & -UPPER_SMALLEST_NORMAL;
  int result = UPPER_ONE - exponent + toUpper(ferry_rcp_approx_ftz_f32(fromUpper(magnitude - UPPER_ONE - exponent)));
  result = magnitude < UPPER_SMALLEST_NORMAL ? UPPER_INFINITY : result < UPPER_SMALLEST_NORMAL ? 0 : result;
  return magnitude > UPPER_INFINITY ? UPPER_NAN : (a & UPPER_SIGN) | result;
}

uint ferry_rsqrt_approx_ftz_f64(uint a) {
  int magnitude = a & ~UPPER_SIGN, exponent = (magnitude - UPPER_ONE) & (-2 * UPPER_SMALLEST_NORMAL);
  int result =
      UPPER_ONE - exponent / 2 + toUpper(ferry_rsqrt_approx_ftz_f32(fromUpper(magnitude - UPPER_ONE - exponent)));
  if (magnitude < UPPER_SMALLEST_NORMAL) return (a & UPPER_SIGN) | UPPER_INFINITY;
  return a > UPPER_INFINITY ? UPPER_NAN : a == UPPER_INFINITY ? 0 : result;
}
