// The weighted sum of texels, in the arithmetic that an H200's results show.
//
// Integers and normalised codes are summed exactly and rounded once. Floats are first cut to a common exponent, with
// four guard bits, and the sum is rounded half away from zero.
#pragma once

#include "devicelib/image.h"

enum { kGuardBits = 4, kSpecialExponent = 0xff };

typedef struct {
  long4 sum;
  uint4 exponent;  // The largest of the floats that have weight.
  float4 plain;    // Their sum by IEEE's rules, for infinities, NaNs and the sign of zero.
} Blend;

LOCAL Blend emptyBlend(void) { return (Blend){0, 0, -0.0f}; }

LOCAL uint4 exponentOf(uint4 texel) { return texel >> kFerryFloatFractionBits & kSpecialExponent; }

// The first of two passes over float texels: finds the common exponent. `afterOthers` rescales the sum so far to it.
LOCAL Blend scanExponent(Blend blend, uint4 texel, uint weight, bool afterOthers) {
  if (weight == 0) return blend;
  uint4 exponent = MAX(blend.exponent, exponentOf(texel));
  if (afterOthers) blend.sum >>= CONVERT(long4, MIN(exponent - blend.exponent, (uint4)63));
  return (Blend){blend.sum, exponent,
                 FMA(as_float4(texel), (float4)((int)weight * (1.0f / kFerryWholeWeight)), blend.plain)};
}

LOCAL int4 alignedTo(uint4 exponent, uint4 texel, bool isHalf) {
  const uint kHidden = 1u << kFerryFloatFractionBits, kBeyondHalf = 0x1fff;
  uint4 own = exponentOf(texel), significand = own == 0 ? 0 : (texel % kHidden | kHidden) << kGuardBits;
  int4 magnitude = as_int4(significand >> MIN(exponent - own, (uint4)31) & (isHalf ? ~kBeyondHalf : ~0u));
  return as_int4(texel) < 0 ? -magnitude : magnitude;
}

// Unsigned 32-bit integers are shifted into the range of the signed ones, so that one multiplication serves all.
LOCAL uint signBias(Image image) { return image->kind == kFerryUnsigned ? 1u << 31 : 0; }

LOCAL Blend add(Image image, Blend blend, uint4 texel, uint weight) {
  int4 term = as_int4(texel ^ signBias(image));
  if (image->kind == kFerryFloat) term = alignedTo(blend.exponent, texel, holdsHalves(image));
  // Repeating a code's bits widens it to 16.
  if (image->channelBits == kFerryPackedBits) term = (int4)(term.xyz << 6 | term.xyz >> 4, term.w * 0x5555);
  blend.sum += CONVERT(long4, term) * (long)(int)weight;
  return blend;
}

LOCAL uint4 finishFloats(Blend blend, bool isHalf) {
  const float kUnit = 1.0f / (1ul << (kFerryFloatFractionBits + kGuardBits + kFerryWeightBits));
  // Conversions round ties to even. A sticky bit below the significant ones makes them round away from zero.
  long4 magnitude = blend.sum < 0 ? -blend.sum : blend.sum;
  float4 high = CONVERT(float4, CONVERT(int4, magnitude >> 16)),
         low = CONVERT(float4, CONVERT(int4, magnitude) & 0xffff);
  float4 value = FMA(high, (float4)0x1p16f, high >= 0x1p8f ? low + 0.5f : low) * kUnit;
  value *= as_float4(blend.exponent << kFerryFloatFractionBits);
  if (isHalf) value = CONVERT(float4, CONVERT(half4, as_float4(as_uint4(value) | 1)));
  const uint kSign = 1u << 31;
  uint4 signs = blend.exponent == 0 ? as_uint4(blend.plain) : CONVERT(uint4, blend.sum >> 32);
  return blend.exponent == kSpecialExponent ? as_uint4(blend.plain) : as_uint4(value) | (signs & kSign);
}

LOCAL uint4 finish(Image image, Blend blend) {
  if (image->kind == kFerryFloat) return finishFloats(blend, holdsHalves(image));
  if (image->kind < kFerryFloat) {
    long tie = image->channelBits == 32 ? 0 : kFerryWholeWeight / 2;
    return CONVERT(uint4, (blend.sum + tie) >> kFerryWeightBits) ^ signBias(image);
  }
  // The result is a 16-bit code, whatever the format.
  int4 sum = CONVERT(int4, blend.sum);
  bool isSigned = image->kind == kFerrySnorm, widens = image->channelBits == 8 && image->kind != kFerrySrgb;
  int4 code = ((widens ? sum * 0x101 : sum) + kFerryWholeWeight / 2) >> kFerryWeightBits;
  if (widens && isSigned) code = sum + ((sum + (sum >> 12 << 4) + 64) >> 7);  // About 32767 / (127 * 256) of it.
  return normalizeCodes(as_uint4(code), isSigned ? 32767.0f : 65535.0f, isSigned ? 1 / 32767.0f : 1 / 65535.0f);
}
