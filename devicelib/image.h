// Finding and reading one texel.
#pragma once

#include "abi/texel.h"
#include "devicelib/helper.h"

// Vector operations that LLVM can scalarise when the library is built, as it cannot calls of OpenCL's built-ins,
// so that a channel that a kernel ignores costs nothing.
#define CONVERT(Type, vector) __builtin_convertvector(vector, Type)
#define FMA __builtin_elementwise_fma
#define MAGNITUDE __builtin_elementwise_abs
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

typedef global const struct FerryImage* Image;
typedef global const struct FerryLevel* Level;

LOCAL uint4 perChannel(global const uint* entries) { return *(global const uint4*)entries; }

LOCAL float4 perChannelFloat(global const float* entries) { return *(global const float4*)entries; }

LOCAL ulong borderOf(Image image) { return (ulong)image->border; }

LOCAL ulong elementAddress(Level level, uint x, uint y, uint slice, uint elementShift) {
  return level->address + slice * level->slicePitch + (ulong)y * level->rowPitch + ((ulong)x << elementShift);
}

LOCAL bool holdsHalves(Image image) { return image->kind == kFerryFloat && image->channelBits == 16; }

LOCAL uint wordAt(ulong address) { return *(global const uint*)address; }

// The linear value of an 8-bit sRGB code, as a 16-bit code. The polynomial is within 0.00006 of the standard's power.
LOCAL uint decodeSrgb(uint code) {
  float x = (int)code * (1.0f / 255);
  float curve = fma(fma(fma(0.0512367f, x, -0.2179047f), x, 0.5882128f), x, 0.5490675f);
  curve = fma(fma(curve, x, 0.0282715f), x, 0.0011162f);
  return (int)fma(x <= 0.04045f ? x * (1 / 12.92f) : curve, 65535.0f, 0.5f);
}

// Each channel as a 32-bit integer or float. A normalised one stays a code, since that is what the filter works on.
LOCAL uint4 readTexel(Image image, ulong address) {
  uint4 firstBit = perChannel(image->firstBit), signBit = perChannel(image->signBit);
  uint4 words = wordAt(address & ~3ul) >> 8 * ((uint)address & 3);
  if (image->texelShift > 2) {
    uint4 offsets = firstBit / 32 * 4;
    words.yzw = (uint3)(wordAt(address + offsets.y), wordAt(address + offsets.z), wordAt(address + offsets.w));
  }
  uint4 texel = ((words >> firstBit % 32 & perChannel(image->mask)) ^ signBit) - signBit;
  if (holdsHalves(image)) return as_uint4(CONVERT(float4, as_half4(CONVERT(ushort4, texel))));
  if (image->kind == kFerrySrgb)
    return (uint4)(decodeSrgb(texel.x), decodeSrgb(texel.y), decodeSrgb(texel.z), texel.w * 0x101);
  return texel;
}

// Correctly rounded, which OpenCL's own division need not be.
LOCAL uint4 normalizeCodes(uint4 codes, float4 top, float4 step) {
  float4 code = MAX(CONVERT(float4, as_int4(codes)), -top), estimate = code * step;
  return as_uint4(FMA(FMA(-estimate, top, code), step, estimate));
}

// What an instruction yields for a texel that is not filtered.
LOCAL uint4 presentTexel(Image image, uint4 texel) {
  if (image->kind < kFerryUnorm) return texel;
  return normalizeCodes(texel, perChannelFloat(image->top), perChannelFloat(image->step));
}
