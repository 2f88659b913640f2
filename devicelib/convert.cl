// The conversions that the IR lacks. Each is named for its result, then its source.
#include "devicelib/soft_float.h"

half ferry_cvt_f16_f32(float a, uint rounding) { return as_half((ushort)pack(F16, unpack(F32, as_uint(a)), rounding)); }

half ferry_cvt_f16_f64(ulong a, uint rounding) { return as_half((ushort)pack(F16, unpack(F64, a), rounding)); }

float ferry_cvt_f32_f64(ulong a, uint rounding) { return as_float((uint)pack(F32, unpack(F64, a), rounding)); }

ulong ferry_cvt_f64_f32(float a) { return pack(F64, unpack(F32, as_uint(a)), kFerryTowardZero); }

LOCAL Real realOfInteger(ulong a, bool isSigned) {
  bool negative = isSigned && (long)a < 0;
  return (Real){.negative = negative, .significand = negative ? -a : a};
}

float ferry_cvt_f32_integer(ulong a, uint isSigned, uint rounding) {
  return as_float((uint)pack(F32, realOfInteger(a, isSigned), rounding));
}

ulong ferry_cvt_f64_integer(ulong a, uint isSigned, uint rounding) {
  return pack(F64, realOfInteger(a, isSigned), rounding);
}

// Towards zero and clamped; a NaN gives 0.
int ferry_cvt_s32_f32(float a) {
  float inRange = fabs(a) < 0x1p31f ? a : 0;
  return a >= 0x1p31f ? INT_MAX : a <= -0x1p31f ? INT_MIN : (int)inRange;
}

uint ferry_cvt_u32_f32(float a) {
  float positive = a > 0 ? a : 0;
  return a >= 0x1p32f ? UINT_MAX : (uint)positive;
}

// The rounding bias: adding it before the lowest `dropped` bits are cut off rounds to nearest even.
LOCAL uint biasToNearest(uint bits, int dropped) { return (1 << (dropped - 1)) - 1 + (bits >> dropped & 1); }

// The result is held as f32.
float ferry_cvt_bf16_f32(float a, uint rounding) {
  uint bits = as_uint(a);
  uint bias = rounding == kFerryNearestEven         ? biasToNearest(bits, 16)
              : roundsAway(as_int(a) < 0, rounding) ? 0xffff
                                                    : 0;
  return as_float((a != a ? (uint)nanOf(F32) : bits + bias) & 0xffff0000);
}

float ferry_cvt_bf16_f64(ulong a, uint rounding) { return as_float((uint)pack(BF16, unpack(F64, a), rounding) << 16); }

float ferry_cvt_bf16_integer(ulong a, uint isSigned, uint rounding) {
  return as_float((uint)pack(BF16, realOfInteger(a, isSigned), rounding) << 16);
}

// To a format of 8 bits or fewer: rounds to nearest even, and saturates at `largest`. A NaN becomes all ones but the
// sign, which is the largest number in a format that has no NaN.
LOCAL uint narrowToByte(float a, Format format, float largest) {
  int dropped = F32.mantissaBits - format.mantissaBits;
  uint rebias = (biasOf(F32) - biasOf(format)) << F32.mantissaBits;
  float magnitude = fabs(a) < largest ? fabs(a) : largest;
  uint normal = (as_uint(magnitude) + biasToNearest(as_uint(magnitude), dropped) - rebias) >> dropped;
  // Subnormals are rounded by adding a magic number, whose ulp is the format's smallest subnormal.
  uint smallestNormal = rebias + (1 << F32.mantissaBits), magic = smallestNormal + (dropped << F32.mantissaBits);
  uint subnormal = as_uint(magnitude + as_float(magic)) - magic;
  uint sign = as_uint(a) >> (31 - format.exponentBits - format.mantissaBits) & (uint)signOf(format);
  return a != a ? (uint)nanOf(format) : sign | (as_uint(magnitude) < smallestNormal ? subnormal : normal);
}

uint ferry_cvt_e4m3_f32(float a) { return narrowToByte(a, (Format){4, 3}, 448); }

uint ferry_cvt_e5m2_f32(float a) { return narrowToByte(a, (Format){5, 2}, 57344); }

uint ferry_cvt_e3m2_f32(float a) { return narrowToByte(a, (Format){3, 2}, 28); }

uint ferry_cvt_e2m3_f32(float a) { return narrowToByte(a, (Format){2, 3}, 7.5f); }

uint ferry_cvt_e2m1_f32(float a) { return narrowToByte(a, (Format){2, 1}, 6); }

// From a format with no infinity or NaN. Its bits, moved into an f16, are too small by the difference of the biases.
LOCAL half widenToHalf(uint bits, Format format) {
  uint sign = (uint)signOf(format), magnitude = (bits & (sign - 1)) << (F16.mantissaBits - format.mantissaBits);
  half scaledDown = as_half((ushort)((bits & sign) << (15 - format.exponentBits - format.mantissaBits) | magnitude));
  return scaledDown * (half)(1 << (biasOf(F16) - biasOf(format)));
}

// e4m3 has one NaN of each sign.
half ferry_cvt_f16_e4m3(uint byte) {
  half number = widenToHalf(byte, (Format){4, 3});
  return (byte & 0x7f) == 0x7f ? as_half((ushort)nanOf(F16)) : number;
}

half ferry_cvt_f16_e3m2(uint bits) { return widenToHalf(bits, (Format){3, 2}); }

half ferry_cvt_f16_e2m3(uint bits) { return widenToHalf(bits, (Format){2, 3}); }

half ferry_cvt_f16_e2m1(uint bits) { return widenToHalf(bits, (Format){2, 1}); }

// ue8m0 is an f32's exponent alone: 0 stands for 2^-127, and 255 for NaN.
#define SMALLEST_UE8M0 0x00400000

uint ferry_cvt_ue8m0_f32(float a, uint roundsUp, uint saturates) {
  uint magnitude = as_uint(a) & INT_MAX;
  uint exponent = (magnitude + (roundsUp && magnitude > SMALLEST_UE8M0 ? 0x7fffff : 0)) >> F32.mantissaBits;
  return a != a ? 255 : saturates && exponent == 255 ? 254 : exponent;
}

float ferry_cvt_bf16_ue8m0(uint byte) {
  return as_float(byte == 255 ? (uint)nanOf(F32) : byte ? byte << F32.mantissaBits : SMALLEST_UE8M0);
}
