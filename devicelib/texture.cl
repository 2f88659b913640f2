// tex and tld4. Each yields the bits of four integers or floats. `form` is a set of FerrySampleForm.
//
// A kernel may inline these dozens of times, so the taps of a sample are a loop that stays rolled.
#include "devicelib/texture_filter.h"
#include "devicelib/texture_footprint.h"

// For integer coordinates, which ignore the sampler.
uint4 ferry_texture_fetch(ulong handle, uint x, uint y, uint slice, uint levelIndex) {
  Image image = (Image)handle;
  bool exists = levelIndex < image->levelCount;
  Level level = &image->levels[exists ? levelIndex : 0];
  exists &= (x < level->size[0]) & (y < level->size[1]) & (slice < level->size[2]);
  uint4 texel = readTexel(image, exists ? elementAddress(level, x, y, slice, image->texelShift) : borderOf(image));
  return exists ? presentTexel(image, texel) : 0;
}

// With kFerryWeightBits fractional bits, which are zero unless two levels are to be blended.
LOCAL uint levelPosition(Image image, uint form, float detail) {
  int position = image->minLevel;
  if (form & kFerryLevelGiven) {
    const float kFar = 64;
    position = (int)floor(fmin(fmax(detail, -kFar), kFar) * kFerryWholeWeight) + image->levelBias;
    position = min(max(position, image->minLevel), image->maxLevel);
    if (image->filtersLevels) return position;
  }
  return (position + kFerryWholeWeight / 2) & -kFerryWholeWeight;
}

uint4 ferry_texture_sample(ulong handle, uint form, float4 point, uint layer, int4 offset, float detail) {
  Image image = (Image)handle;
  uint position = levelPosition(image, form, detail), coarseWeight = position % kFerryWholeWeight;
  uint levels = (form & kFerryLevelGiven) && image->filtersLevels ? 2 : 1;
  int taps = !image->filtersTexels ? 1 : form & kFerryVolume ? 8 : 4;
  bool blends = levels * taps > 1;

  Blend blend = emptyBlend();
  uint4 texel = 0;
#pragma nounroll
  for (uint coarse = 0; coarse < levels; ++coarse) {
    Level level = &image->levels[position / kFerryWholeWeight + (coarse && coarseWeight)];
    Footprint footprint = footprintOf(image, level, form, point, layer, offset, image->filtersTexels);
    uint whole = coarse ? coarseWeight : kFerryWholeWeight - coarseWeight;
    // Floats are read twice: the negative steps find their common exponent.
#pragma nounroll
    for (int step = blends && image->kind == kFerryFloat ? -taps : 0; step < taps; ++step) {
      uint tap = step & (taps - 1);
      texel = readTexel(image, tapAddress(image, footprint, form, tap));
      if (!blends) continue;
      uint weight = tapWeight(footprint, form, whole, tap);
      blend = step < 0 ? scanExponent(blend, texel, weight, coarse) : add(image, blend, texel, weight);
    }
  }
  return blends ? finish(image, blend) : presentTexel(image, texel);
}

// One channel of the four texels that a filter would blend, anticlockwise from the one with the least x and greatest y.
uint4 ferry_texture_gather(ulong handle, uint form, float4 point, uint layer, int4 offset, uint channel) {
  Image image = (Image)handle;
  Footprint footprint = footprintOf(image, image->levels, form, point, layer, offset, true);
  uint4 taps = 0;
#pragma nounroll
  for (uint tap = 0; tap < 4; ++tap) {
    uint4 texel = presentTexel(image, readTexel(image, tapAddress(image, footprint, form, tap)));
    taps = (uint4)(taps.yzw, channel == 0 ? texel.x : channel == 1 ? texel.y : channel == 2 ? texel.z : texel.w);
  }
  return taps.zwyx;
}

// NVIDIA's estimate of a vector's length.
LOCAL float roughLength(float3 vector) {
  float3 v = MAGNITUDE(vector);
  float most = fmax(fmax(v.x, v.y), v.z), least = fmin(fmin(v.x, v.y), v.z);
  return most + (v.x + v.y + v.z - most - least) * (11.0f / 32) + least * 0.25f;
}

// How a change of direction moves a point across its face, whose side is 1.
LOCAL float3 acrossFace(float3 direction, float3 change) {
  uint face = faceOf(direction);
  FacePoint p = seenFromFace(face, direction), d = seenFromFace(face, change);
  return (float3)(d.s - d.major * p.s / p.major, d.t - d.major * p.t / p.major, 0) / (2 * p.major);
}

// The level of detail that two gradients ask for.
float ferry_texture_detail(ulong handle, uint form, float4 point, float4 alongX, float4 alongY) {
  Level level = ((Image)handle)->levels;
  float3 size = (float3)(level->size[0], level->size[1], level->size[2]);
  float3 x = size * (form & kFerryCube ? acrossFace(point.xyz, alongX.xyz) : alongX.xyz);
  float3 y = size * (form & kFerryCube ? acrossFace(point.xyz, alongY.xyz) : alongY.xyz);
  float diagonal = fmax(roughLength(x + y), roughLength(x - y)) * (11.0f / 16);
  // The half step makes the level round to nearest, and keeps a power of two from falling just short of its own.
  return native_log2(fmax(fmax(roughLength(x), roughLength(y)), diagonal)) + 0.5f / kFerryWholeWeight;
}
