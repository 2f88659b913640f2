// Which texels a sample covers, and with what weights. The fixed-point steps are those that an H200's results show.
#pragma once

#include "devicelib/image.h"

// A point on a face of a cube: `s` and `t` run from -`major` to `major`.
typedef struct {
  float s, t, major;
  uint face;
} FacePoint;

// A tie goes to the later axis.
LOCAL uint faceOf(float3 direction) {
  float3 size = MAGNITUDE(direction);
  if (size.z >= size.x && size.z >= size.y) return 4 + (direction.z < 0);
  return size.y >= size.x ? 2 + (direction.y < 0) : (direction.x < 0);
}

LOCAL FacePoint seenFromFace(uint face, float3 v) {
  float sign = face % 2 ? -1.0f : 1.0f;
  if (face < 2) return (FacePoint){-sign * v.z, -v.y, sign * v.x, face};
  if (face < 4) return (FacePoint){v.x, sign * v.z, sign * v.y, face};
  return (FacePoint){sign * v.x, -v.y, sign * v.z, face};
}

LOCAL float3 directionOf(FacePoint p) {
  float sign = p.face % 2 ? -1.0f : 1.0f;
  if (p.face < 2) return (float3)(sign * p.major, -p.t, -sign * p.s);
  if (p.face < 4) return (float3)(p.s, sign * p.major, sign * p.t);
  return (float3)(sign * p.s, -p.t, sign * p.major);
}

// The two texels around a coordinate.
typedef struct {
  int2 index;   // Negative for the border.
  uint weight;  // Of the second.
} Span;

LOCAL bool repeats(uint mode) { return mode <= kFerryMirror; }

LOCAL Span spanAround(Image image, Level level, uint axis, float coordinate, int offset, bool between) {
  // No offset reaches back into the image from this far outside.
  const float kFarNormalized = 64, kFar = 1 << 20;
  float far = image->normalizedCoordinates ? kFarNormalized : kFar;
  if (repeats(image->addressMode[axis])) coordinate = fma(trunc(coordinate * 0.5f), -2.0f, coordinate);
  coordinate = fabs(coordinate) >= FLT_MIN ? clamp(coordinate, -far, far) : 0;  // A NaN counts as zero too.

  long fixed = (int)floor(coordinate * (1 << level->fractionBits));
  int texels = image->normalizedCoordinates ? level->size[axis] : 1;
  long halfSteps = fixed * texels >> (level->fractionBits - kFerryWeightBits - 1);
  long steps = (halfSteps + (between ? 1 - kFerryWholeWeight : 0)) >> 1;
  int first = (int)(steps >> kFerryWeightBits) + offset;
  return (Span){(int2)(first, first + 1), between ? (uint)steps % kFerryWholeWeight : 0};
}

LOCAL int resolveIndex(uint mode, int size, int index) {
  if (repeats(mode)) {
    // Divides in f32, since integer division is slow. Adding a half keeps rounding errors from changing the floor.
    int period = mode == kFerryMirror ? 2 * size : size;
    index -= period * (int)floor((index + 0.5f) * (1.0f / period));
    index = min(index, 2 * size - 1 - index);
  }
  int inside = clamp(index, 0, size - 1);
  return mode == kFerryBorder && inside != index ? -1 : inside;
}

LOCAL int2 applyAddressMode(uint mode, int size, int2 index) {
  return (int2)(resolveIndex(mode, size, index.x), resolveIndex(mode, size, index.y));
}

// A tap is one of its texels, with x in the lowest bit of its number.
typedef struct {
  Level level;
  Span x, y, z;
  int2 overhangX, overhangY;  // For a seamless cube: -1 or 1 where a tap lies beyond its face.
  uint face;
} Footprint;

LOCAL Footprint footprintOf(Image image, Level level, uint form, float4 point, uint layer, int4 offset, bool between) {
  Footprint f = {.level = level};
  if (form & kFerryCube) {
    FacePoint p = seenFromFace(faceOf(point.xyz), point.xyz);
    point.xy = p.major == 0 ? 0.5f : (float2)(p.s, p.t) / p.major * 0.5f + 0.5f;
    f.face = p.face;
    layer = min(layer, level->size[2] / kFerryCubeFaces - 1) * kFerryCubeFaces;
  }
  Span x = spanAround(image, level, 0, point.x, offset.x, between);
  Span y = spanAround(image, level, 1, point.y, offset.y, between);
  f.x = (Span){applyAddressMode(image->addressMode[0], level->size[0], x.index), x.weight};
  f.y = (Span){applyAddressMode(image->addressMode[1], level->size[1], y.index), y.weight};
  if (form & kFerryVolume) {
    f.z = spanAround(image, level, 2, point.z, offset.z, between);
    f.z.index = applyAddressMode(image->addressMode[2], level->size[2], f.z.index);
  } else {
    f.z.index = min(layer, level->size[2] - 1);
  }
  if ((form & kFerryCube) && image->seamless && between) {
    f.overhangX = x.index - f.x.index;
    f.overhangY = y.index - f.y.index;
  }
  return f;
}

LOCAL int pick(int2 pair, uint second) { return second ? pair.y : pair.x; }

LOCAL ulong tapAddress(Image image, Footprint f, uint form, uint tap) {
  int x = pick(f.x.index, tap & 1), y = pick(f.y.index, tap & 2), slice = pick(f.z.index, tap & 4);
  if (form & kFerryCube) {
    int overX = pick(f.overhangX, tap & 1), overY = pick(f.overhangY, tap & 2), last = f.level->size[0] - 1;
    if ((overX != 0) != (overY != 0)) {
      // Fold the tap over the edge. In these units the centres of texels are two apart.
      float3 direction = directionOf((FacePoint){2 * x - last + overX, 2 * y - last + overY, last, f.face});
      FacePoint p = seenFromFace(faceOf(direction), direction);
      x = ((int)p.s + last) / 2;
      y = ((int)p.t + last) / 2;
      f.face = p.face;
    }
    slice = min(slice + f.face, f.level->size[2] - 1);
  }
  return (x | y | slice) < 0 ? borderOf(image) : elementAddress(f.level, x, y, slice, image->texelShift);
}

LOCAL uint shareOf(uint whole, uint weight) { return (whole * weight + kFerryWholeWeight / 2) >> kFerryWeightBits; }

// `whole` is split along z, then x, then y, so the taps' weights add up to it exactly.
LOCAL uint splitWeight(Footprint f, uint whole, uint tap) {
  uint front = shareOf(whole, kFerryWholeWeight - f.z.weight), slice = tap & 4 ? whole - front : front;
  uint right = shareOf(slice, f.x.weight), column = tap & 1 ? right : slice - right;
  uint diagonal = shareOf(column, tap & 1 ? f.y.weight : kFerryWholeWeight - f.y.weight);
  return (tap ^ tap >> 1) & 1 ? column - diagonal : diagonal;
}

LOCAL uint tapWeight(Footprint f, uint form, uint whole, uint tap) {
  uint weight = splitWeight(f, whole, tap);
  if (!(form & kFerryCube) || !(f.overhangX.x | f.overhangX.y) || !(f.overhangY.x | f.overhangY.y)) return weight;
  // Only three texels meet at a cube's corner. They share the weight of the fourth tap, which reads the face's own.
  uint corner = (f.overhangX.y != 0) + 2 * (f.overhangY.y != 0), third = splitWeight(f, whole, corner) / 3;
  return tap == corner ? weight - 2 * third : (tap ^ corner) == 3 ? weight : weight + third;
}
