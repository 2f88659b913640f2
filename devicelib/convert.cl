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

// To an 8-bit format: rounds to nearest even, and saturates at `largest`.
LOCAL uint narrowToByte(float a, Format format, float largest) {
  int dropped = F32.mantissaBits - format.mantissaBits;
  uint rebias = (biasOf(F32) - biasOf(format)) << F32.mantissaBits;
  float magnitude = fabs(a) < largest ? fabs(a) : largest;
  uint normal = (as_uint(magnitude) + biasToNearest(as_uint(magnitude), dropped) - rebias) >> dropped;
  // Subnormals are rounded by adding a magic number, whose ulp is the format's smallest subnormal.
  uint smallestNormal = rebias + (1 << F32.mantissaBits), magic = smallestNormal + (dropped << F32.mantissaBits);
  uint subnormal = as_uint(magnitude + as_float(magic)) - magic;
  uint sign = as_uint(a) >> 24 & (uint)signOf(format);
  return a != a ? (uint)nanOf(format) : sign | (as_uint(magnitude) < smallestNormal ? subnormal : normal);
}

uint ferry_cvt_e4m3_f32(float a) { return narrowToByte(a, (Format){4, 3}, 448); }

uint ferry_cvt_e5m2_f32(float a) { return narrowToByte(a, (Format){5, 2}, 57344); }

// e4m3 has no infinity, and one NaN of each sign.
half ferry_cvt_f16_e4m3(uint byte) {
  uint magnitude = byte & 0x7f;
  half scaledDown = as_half((ushort)((byte & 0x80) << 8 | magnitude << 7));
  return magnitude == 0x7f ? as_half((ushort)nanOf(F16)) : scaledDown * 256;
}
