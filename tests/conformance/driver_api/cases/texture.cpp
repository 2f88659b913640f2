// Texture objects and the texture instructions.
#include "images.h"

namespace {

const string k1D = fetch("tex.1d.v4.f32.f32", kX), k2D = fetch("tex.2d.v4.f32.f32", kXY),
             k3D = fetch("tex.3d.v4.f32.f32", kXYZ), kTexel1D = fetch("tex.1d.v4.f32.s32", kX),
             kTexel2D = fetch("tex.2d.v4.f32.s32", kXY), kLevel2D = fetch("tex.level.2d.v4.f32.f32", kXY, ", %a2");

const vector<std::pair<string, CUaddress_mode>> kModes = {{"wrap", CU_TR_ADDRESS_MODE_WRAP},
                                                          {"clamp", CU_TR_ADDRESS_MODE_CLAMP},
                                                          {"mirror", CU_TR_ADDRESS_MODE_MIRROR},
                                                          {"border", CU_TR_ADDRESS_MODE_BORDER}};

// One-channel float textures, whose texels count up from 1 or are scattered over [0, 1).
CUtexObject numbered(Extent size, const CUDA_TEXTURE_DESC& desc = sampler(), unsigned flags = 0) {
  return new_texture(resource(new_array(kFloat, size, counting(size.pixels()), flags)), desc);
}
CUtexObject scattered(Extent size, const CUDA_TEXTURE_DESC& desc, unsigned flags = 0) {
  return new_texture(resource(new_array(kFloat, size, float_texels(size.pixels()), flags)), desc);
}

// Four levels from 8x8 down; the texels of level n count up from 100 n.
CUmipmappedArray numbered_mipmap() {
  CUmipmappedArray mipmap = new_mipmap(kFloat, {8, 8}, 4);
  for (size_t n = 0, side = 8; side; n++, side /= 2)
    fill_array(level(mipmap, n), {side, side}, counting(side * side, 100 * n));
  return mipmap;
}

// Five levels from 16x16 down; every texel of level n is n.
CUmipmappedArray flat_mipmap() {
  CUmipmappedArray mipmap = new_mipmap(kFloat, {16, 16}, 5);
  for (size_t n = 0, side = 16; side; n++, side /= 2)
    fill_array(level(mipmap, n), {side, side}, cast<u8>(vector<float>(side * side, n)));
  return mipmap;
}

CUDA_TEXTURE_DESC mip_sampler(CUfilter_mode between_levels) {
  CUDA_TEXTURE_DESC desc = sampler(kPoint, kNormalized | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  desc.mipmapFilterMode = between_levels;
  desc.maxMipmapLevelClamp = 15;
  return desc;
}

Points at_levels(const vector<double>& levels) {
  Points points;
  for (double lod : levels) points.push_back({0.6, 0.3, lod});
  return points;
}

CUresult try_texture(const CUDA_RESOURCE_DESC& source) {
  CUDA_TEXTURE_DESC desc = sampler();
  CUtexObject texture = 0;
  return cuTexObjectCreate(&texture, &source, &desc, nullptr);
}

size_t texture_alignment() { return device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT); }
size_t pitch_for(size_t bytes) {
  size_t unit = device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  return (bytes + unit - 1) / unit * unit;
}

// Four pixels: zero, all ones, the lowest and the highest signed value in every channel; then four arbitrary ones.
Bytes extremes(const Format& format) {
  Bytes data = pattern(8 * format.bytes);
  size_t width = format.bytes / format.channels;
  for (size_t i = 0; i < 4 * format.bytes; i++) {
    const u8 top[] = {0, 0xff, 0x80, 0x7f}, rest[] = {0, 0xff, 0, 0xff};
    data[i] = (i % width == width - 1 ? top : rest)[i / format.bytes];
  }
  return data;
}

template <class T>
vector<T> read_extremes(const Format& format, const string& type, unsigned flags) {
  CUtexObject texture = new_texture(resource(new_array(format, {4, 2}, extremes(format))), sampler(kPoint, flags));
  return apply<T>(fetch("tex.2d.v4." + type + ".s32", kXY), texture, every_texel(4, 2), format.channels);
}

void see_promoted(std::initializer_list<vector<Format>> families) {
  for (const auto& family : families)
    for (const Format& format : family) SEE(format.name, "~0.000005", read_extremes<float>(format, "f32", 0));
}

}  // namespace

// Texture objects.

CASE(linear_resource_at_an_offset) {
  size_t unit = texture_alignment();
  CUdeviceptr base = alloc(4 * unit);
  SEE("allocation_is_aligned", base % unit == 0);
  for (size_t step : {0, 1, 3}) {
    CUdeviceptr start = base + step * unit;
    MUST(cuMemcpyHtoD(start, counting(4, 10 * step + 1).data(), 16));
    CUDA_RESOURCE_DESC given = linear(start, kFloat, 4), got{};
    CUtexObject texture = new_texture(given);
    auto& r = got.res.linear;
    SEE("descriptor", cuTexObjectGetResourceDesc(&got, texture), got.resType, r.devPtr == start, r.format,
        r.numChannels, r.sizeInBytes);
    SEE("into_the_original", cuTexObjectGetResourceDesc(&given, texture), given.res.linear.devPtr == start);
    SEE("texels", apply(kTexel1D, texture, {{0}, {3}}, 1), cuTexObjectDestroy(texture));
  }
}

CASE(pitched_resource_at_an_offset) {
  size_t unit = texture_alignment(), pitch = pitch_for(16);
  for (size_t step : {0, 1, 3}) {
    CUdeviceptr start = alloc(3 * unit + 2 * pitch) + step * unit;
    for (int y : {0, 1}) MUST(cuMemcpyHtoD(start + y * pitch, counting(4, 100 * step + 10 * y + 1).data(), 16));
    CUDA_RESOURCE_DESC given = pitched(start, kFloat, {4, 2}, pitch), got{};
    CUtexObject texture = new_texture(given);
    auto& r = got.res.pitch2D;
    SEE("descriptor", cuTexObjectGetResourceDesc(&got, texture), got.resType, r.devPtr == start, r.format,
        r.numChannels, r.width, r.height, r.pitchInBytes == pitch);
    SEE("into_the_original", cuTexObjectGetResourceDesc(&given, texture), given.res.pitch2D.devPtr == start);
    SEE("texels", apply(kTexel2D, texture, every_texel(4, 2), 1), cuTexObjectDestroy(texture));
  }
}

CASE(array_and_mipmap_resources) {
  CUarray array = new_array(kFloat, {4, 4}, counting(16));
  CUmipmappedArray mipmap = numbered_mipmap();
  CUtexObject a = new_texture(resource(array)), m = new_texture(resource(mipmap), mip_sampler(kPoint));
  CUDA_RESOURCE_DESC got{};
  SEE("handles", a != 0, m != 0, a != m);
  SEE("array", cuTexObjectGetResourceDesc(&got, a), got.resType, got.res.array.hArray == array, got.flags);
  SEE("mipmap", cuTexObjectGetResourceDesc(&got, m), got.resType, got.res.mipmap.hMipmappedArray == mipmap, got.flags);
  SEE("destroy", cuTexObjectDestroy(a), cuTexObjectDestroy(m));
  SEE("array_outlives_texture", read_array(array, kFloat, {4, 4}) == counting(16));
}

CASE(texture_descriptor) {
  auto round_trip = [](const char* key, const CUDA_RESOURCE_DESC& source, const CUDA_TEXTURE_DESC& given) {
    CUDA_TEXTURE_DESC d{};
    SEE(key, cuTexObjectGetTextureDesc(&d, new_texture(source, given)), d.addressMode[0], d.addressMode[1],
        d.addressMode[2], d.filterMode, d.flags, d.maxAnisotropy, d.mipmapFilterMode, d.mipmapLevelBias,
        d.minMipmapLevelClamp, d.maxMipmapLevelClamp);
  };
  CUDA_TEXTURE_DESC plain = sampler(kPoint, kAsInteger);
  plain.maxAnisotropy = 1;
  round_trip("integer", resource(new_array(kU8x4, {2, 2}, Bytes(16))), plain);
  round_trip("mipmapped", resource(new_mipmap(kU8x4, {8, 8, 8}, 4)),
             {{CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR, CU_TR_ADDRESS_MODE_BORDER},
              kLinear,
              kNormalized | CU_TRSF_SRGB,
              4,
              kLinear,
              0.5f,
              1,
              2.5f});
}

CASE(misaligned_resources) {
  size_t unit = texture_alignment(), pitch = pitch_for(16);
  CUdeviceptr base = alloc(2 * unit + 8 * pitch);
  SEE("linear", try_texture(linear(base + 1, kU8, 4)), try_texture(linear(base + 4, kFloat, 4)),
      try_texture(linear(base + unit / 2, kFloat, 4)));
  SEE("pitched", try_texture(pitched(base + 4, kFloat, {4, 2}, pitch)),
      try_texture(pitched(base + unit / 2, kFloat, {4, 2}, pitch)));
  SEE("pitch", try_texture(pitched(base, kFloat, {4, 2}, pitch + 4)),
      try_texture(pitched(base, kFloat, {4, 2}, pitch * 3 / 2)));
  SEE("aligned", try_texture(pitched(base + unit, kFloat, {4, 2}, 3 * pitch)));
}

CASE(creation_errors) {
  CUDA_RESOURCE_DESC unknown = resource(new_array(kU8, {4, 4}, Bytes(16))), flagged = unknown;
  unknown.resType = CUresourcetype(9), flagged.flags = 1;
  SEE("unknown_resource_type", try_texture(unknown));
  SEE("resource_flags", try_texture(flagged));
  SEE("null_array", try_texture(resource(CUarray(nullptr))));
  SEE("three_channels", try_texture(linear(alloc(48), FORMAT(FLOAT, 3, 12), 4)));
}

CASE(resource_view) {
  CUDA_RESOURCE_DESC source = resource(new_array(kU32, {2, 2}, ramp(16)));
  CUDA_RESOURCE_VIEW_DESC view = {CU_RES_VIEW_FORMAT_UINT_4X8, 2, 2}, got{};
  CUDA_TEXTURE_DESC desc = sampler(kPoint, kAsInteger);
  CUtexObject texture = 0;
  MUST(cuTexObjectCreate(&texture, &source, &desc, &view));
  SEE("descriptor", cuTexObjectGetResourceViewDesc(&got, texture), got.format, got.width, got.height, got.depth);
  SEE("words_as_bytes", apply<u32>(fetch("tex.2d.v4.u32.s32", kXY), texture, every_texel(2, 2)));
  source = resource(numbered_mipmap()), desc = mip_sampler(kPoint),
  view = {CU_RES_VIEW_FORMAT_FLOAT_1X32, 8, 8, 0, 1, 2};
  MUST(cuTexObjectCreate(&texture, &source, &desc, &view));
  SEE("levels_1_to_2", apply(kLevel2D, texture, at_levels({0, 1, 2}), 1));
}

CASE(handles_in_a_table) {
  vector<u64> table;
  Points points;
  for (int i = 0; i < 40; i++) {
    table.push_back(new_texture(resource(new_array(kFloat, {2, 2}, counting(4, 10 * i)))));
    points.push_back({i * 7 % 40});
  }
  SEE("each_thread_its_own", apply("mad.wide.u32 %d1, %a0, 8, %t; ld.global.u64 %t, [%d1];" +
                                       fetch("tex.2d.v4.f32.f32", "{0f3fc00000, 0f3f000000}"),
                                   upload(cast<u8>(table)), points, 1));
}

// Sampling.

CASE(linear_memory) {
  CUdeviceptr data = upload(counting(64));
  CUtexObject texture = new_texture(linear(data, kFloat, 10));
  SEE("inside", apply(kTexel1D, texture, {{0}, {1}, {9}}, 1));
  SEE("outside", apply(kTexel1D, texture, {{-1}, {10}, {1 << 20}}, 1));
  SEE("four_channels", apply(kTexel1D, new_texture(linear(data, kFloat4, 16)), {{0}, {15}}));
  MUST(cuMemsetD32(data + 4, 0x42280000, 1));
  SEE("after_a_write", apply(kTexel1D, texture, {{0}, {1}}, 1));
  CUdeviceptr bytes = upload(pattern(1 << 22));
  SEE("long",
      apply<u32>(fetch("tex.1d.v4.u32.s32", kX), new_texture(linear(bytes, kU8, 1 << 22), sampler(kPoint, kAsInteger)),
                 {{70000}, {(1 << 22) - 1}}, 1));
  SEE("promoted", "~0.000005", apply(kTexel1D, new_texture(linear(bytes, kU8x4, 8)), {{0}, {7}}));
}

CASE(pitched_memory) {
  size_t pitch = 2 * pitch_for(20);
  CUdeviceptr data = alloc(3 * pitch, 0x7f);
  for (int y = 0; y < 3; y++) MUST(cuMemcpyHtoD(data + y * pitch, float_texels(5, 977 * y + 1).data(), 20));
  CUDA_RESOURCE_DESC source = pitched(data, kFloat, {5, 3}, pitch);
  Points points = {{0.5, 0.5}, {4.5, 2.5}, {1.25, 1.75}, {6.0, 0.5}, {-2.0, 9.0}};
  SEE("point", apply(k2D, new_texture(source), points, 1));
  SEE("linear", "~0.004", apply(k2D, new_texture(source, sampler(kLinear)), points, 1));
  SEE("wrapped", apply(k2D, new_texture(source, sampler(kPoint, kNormalized, CU_TR_ADDRESS_MODE_WRAP)),
                       {{1.1, 0.5}, {-0.1, -0.1}}, 1));
}

CASE(point_sampling) {
  Points line = {{0.0}, {0.5}, {0.98}, {1.0}, {4.5}, {5.0}, {-3.0}, {1e6}},
         plane = {{0.5, 0.5}, {4.5, 0.5}, {2.0, 1.0}, {1.9, 2.9}, {-1.0, 7.0}},
         volume = {{0.5, 0.5, 0.5}, {3.5, 0.5, 0.5}, {0.5, 2.5, 0.5}, {0.5, 0.5, 1.5}, {9.0, 9.0, 9.0}};
  SEE("1d", apply(k1D, numbered({5}), line, 1));
  SEE("2d", apply(k2D, numbered({5, 3}), plane, 1));
  SEE("3d", apply(k3D, numbered({4, 3, 2}), volume, 1));
  SEE("base.1d", apply(fetch("tex.base.1d.v4.f32.f32", kX), numbered({5}), line, 1));
  SEE("base.2d", apply(fetch("tex.base.2d.v4.f32.f32", kXY), numbered({5, 3}), plane, 1));
  SEE("base.3d", apply(fetch("tex.base.3d.v4.f32.f32", kXYZ), numbered({4, 3, 2}), volume, 1));
}

CASE(normalized_coordinates) {
  CUDA_TEXTURE_DESC desc = sampler(kPoint, kNormalized);
  SEE("1d", apply(k1D, numbered({5}, desc), {{0.0}, {0.19}, {0.21}, {0.99}, {1.0}}, 1));
  SEE("2d", apply(k2D, numbered({5, 3}, desc), {{0.1, 0.1}, {0.5, 0.5}, {0.9, 0.4}, {1.0, 1.0}}, 1));
  SEE("3d", apply(k3D, numbered({4, 3, 2}, desc), {{0.3, 0.1, 0.1}, {0.1, 0.5, 0.1}, {0.8, 0.9, 0.6}}, 1));
}

CASE(linear_filtering) {
  Points points = {{0.5, 0.5, 0.5},     {1.0, 0.5, 0.5},    {1.0, 1.0, 1.0},
                   {2.75, 1.25, 0.625}, {1.37, 2.11, 1.43}, {0.1, 2.9, 7.0}};
  SEE("1d", "~0.004", apply(k1D, scattered({4}, sampler(kLinear)), points, 1));
  SEE("2d", "~0.008", apply(k2D, scattered({4, 3}, sampler(kLinear)), points, 1));
  SEE("3d", "~0.012", apply(k3D, scattered({4, 3, 2}, sampler(kLinear)), points, 1));
  SEE("normalized", "~0.008",
      apply(k2D, scattered({4, 3}, sampler(kLinear, kNormalized)), {{0.5, 0.5}, {0.3, 0.7}, {1.0, 0.0}}, 1));
  for (const Format& format : {kU8x4, kUnorm16[2], kSnorm8[2], kPacked}) {
    CUtexObject texture = new_texture(resource(new_array(format, {2, 2}, pattern(4 * format.bytes))), sampler(kLinear));
    SEE(format.name, "~0.008", apply(k2D, texture, {{1.0, 1.0}, {0.75, 1.25}}));
  }
}

// Between texels 0 and 1 the result is the weight itself, which has eight fractional bits.
CASE(filter_weights) {
  CUtexObject texture = new_texture(resource(new_array(kFloat, {2}, counting(2, 0))), sampler(kLinear));
  Points exact, between;
  for (int step : {0, 1, 2, 3, 64, 127, 128, 129, 254, 255, 256}) exact.push_back({0.5 + step / 256.0});
  for (double weight : {0.001, 0.003, 0.1, 0.3333, 0.7, 0.999}) between.push_back({0.5 + weight});
  SEE("multiples_of_1/256", "~0.0001", apply(k1D, texture, exact, 1));
  SEE("others", "~0.004", apply(k1D, texture, between, 1));
}

CASE(address_modes) {
  Points line, edges = {{0.0}, {0.0625}, {1.0}, {-0.25}, {1.3125}};
  for (int i = -9; i < 13; i++) line.push_back({(i + 0.5) / 4});
  for (auto& [name, mode] : kModes) {
    SEE(name + ".point", apply(k1D, numbered({4}, sampler(kPoint, kNormalized, mode)), line, 1));
    SEE(name + ".linear", "~0.004", apply(k1D, scattered({4}, sampler(kLinear, kNormalized, mode)), edges, 1));
  }
}

CASE(address_mode_of_each_axis) {
  CUDA_TEXTURE_DESC desc = sampler(kPoint, kNormalized, CU_TR_ADDRESS_MODE_WRAP);
  desc.addressMode[1] = CU_TR_ADDRESS_MODE_MIRROR, desc.addressMode[2] = CU_TR_ADDRESS_MODE_CLAMP;
  SEE("3d", apply(k3D, numbered({3, 3, 3}, desc),
                  {{1.5, 0.1, 0.1}, {0.1, 1.5, 0.1}, {0.1, 0.1, 1.5}, {1.1, 1.1, 1.1}, {-0.9, -0.9, -0.9}}, 1));
}

// Wrap and mirror need normalized coordinates and clamp without them. A zeroed descriptor asks for wrap.
CASE(address_modes_unnormalized) {
  for (auto& [name, mode] : kModes)
    SEE(name,
        apply(k2D, numbered({4, 2}, sampler(kPoint, 0, mode)), {{-1.5, 0.5}, {1.5, 1.5}, {5.5, 0.5}, {1.5, 3.5}}, 1));
}

CASE(border_color) {
  for (const Format& format : {kFloat4, kU8x4}) {
    CUDA_TEXTURE_DESC desc = sampler(kLinear, kNormalized, CU_TR_ADDRESS_MODE_BORDER);
    const float color[] = {0.2f, 0.4f, 0.6f, 0.8f};
    std::copy(color, color + 4, desc.borderColor);
    CUtexObject texture = new_texture(resource(new_array(format, {2, 2}, Bytes(4 * format.bytes))), desc);
    SEE(format.name, "~0.004", apply(k2D, texture, {{-1.0, 0.5}, {0.0, 0.5}, {0.5, 0.5}, {1.0, 1.0}}));
  }
}

// Integer coordinates name a texel, whatever the sampler says about filtering and normalization.
CASE(integer_coordinates) {
  std::pair<string, CUDA_TEXTURE_DESC> samplers[] = {
      {"point", sampler()}, {"linear", sampler(kLinear)}, {"normalized", sampler(kLinear, kNormalized)}};
  for (auto& [name, desc] : samplers) {
    SEE(name + ".1d", apply(kTexel1D, new_texture(linear(upload(counting(5)), kFloat, 5), desc), {{0}, {1}, {4}}, 1));
    SEE(name + ".2d", apply(kTexel2D, numbered({3, 2}, desc), every_texel(3, 2), 1));
    SEE(name + ".3d",
        apply(fetch("tex.3d.v4.f32.s32", kXYZ), numbered({3, 2, 2}, desc), {{1, 0, 0}, {0, 1, 0}, {2, 1, 1}}, 1));
  }
  CUtexObject bytes =
      new_texture(resource(new_array(kU8, {3, 2}, ramp(6))), sampler(kLinear, kNormalized | kAsInteger));
  SEE("integer_texels", apply<u32>(fetch("tex.2d.v4.u32.s32", kXY), bytes, every_texel(3, 2), 1));
}

// A texel fetch outside the image gives zero in every address mode.
CASE(integer_coordinates_outside) {
  for (auto& [name, mode] : kModes)
    for (unsigned flags : {0u, kNormalized})
      SEE(name + (flags ? ".normalized" : ""), apply(kTexel2D, numbered({3, 2}, sampler(kPoint, flags, mode)),
                                                     {{-1, 0}, {3, 0}, {1, 1}, {1, 2}, {1, -1}}, 1));
}

CASE(texel_offsets) {
  CUtexObject texture = numbered({16, 16});
  SEE("constant", apply(fetch("tex.2d.v4.f32.f32", kXY, ", {-2, 3}"), texture, {{8.5, 8.5}, {0.5, 14.5}}, 1));
  SEE("variable",
      apply(fetch("tex.2d.v4.f32.f32", kXY, ", {%a2, %a3}"), texture, {{8.5, 8.5, -8, 7}, {8.5, 8.5, 7, -8}}, 1));
  SEE("integer", apply(fetch("tex.2d.v4.f32.s32", kXY, ", {1, -1}"), texture, {{4, 4}}, 1));
}

CASE(layered) {
  SEE("1d", apply(fetch("tex.a1d.v4.f32.f32", kXY), numbered({4, 0, 3}, sampler(), CUDA_ARRAY3D_LAYERED),
                  {{0, 0.5}, {1, 3.5}, {2, 9.0}}, 1));
  CUtexObject texture = numbered({4, 2, 3}, sampler(kLinear), CUDA_ARRAY3D_LAYERED);
  SEE("2d", "~0.02",
      apply(fetch("tex.a2d.v4.f32.f32", kXYZ), texture, {{0, 0.5, 0.5}, {1, 1.0, 1.0}, {2, 3.5, 1.5}}, 1));
  SEE("2d_texel", apply(fetch("tex.a2d.v4.f32.s32", kXYZ), texture, {{0, 1, 0}, {2, 3, 1}}, 1));
  SEE("layer_is_clamped", apply(fetch("tex.a2d.v4.f32.f32", kXYZ), texture, {{3, 0.5, 0.5}, {100, 0.5, 0.5}}, 1));
}

CASE(cubemap) {
  Points directions, layered;
  for (double major : {2.0, -2.0})
    for (double s : {0.7, -0.7})
      for (Points::value_type v : Points{{major, s, 1.3}, {s, major, 1.3}, {s, 1.3, major}}) {
        directions.push_back(v);
        v.insert(v.begin(), int(s > 0));
        layered.push_back(v);
      }
  CUDA_TEXTURE_DESC desc = sampler(kPoint, kNormalized);
  SEE("cube",
      apply(fetch("tex.cube.v4.f32.f32", kXYZ), numbered({4, 4, 6}, desc, CUDA_ARRAY3D_CUBEMAP), directions, 1));
  SEE("layered", apply(fetch("tex.acube.v4.f32.f32", kXYZ),
                       numbered({4, 4, 12}, desc, CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED), layered, 1));
}

CASE(explicit_level) {
  CUtexObject texture = new_texture(resource(numbered_mipmap()), mip_sampler(kPoint));
  SEE("level", apply(kLevel2D, texture, at_levels({-1, 0, 0.3, 0.7, 1, 2, 3, 9}), 1));
  SEE("plain_and_base", apply(k2D, texture, {{0.6, 0.3}}, 1),
      apply(fetch("tex.base.2d.v4.f32.f32", kXY), texture, {{0.6, 0.3}}, 1));
  SEE("integer",
      apply(fetch("tex.level.2d.v4.f32.s32", kXY, ", %a2"), texture, {{1, 1, 0}, {1, 1, 1}, {1, 1, 2}, {0, 0, 3}}, 1));
  SEE("without_mipmaps", apply(kLevel2D, numbered({8, 8}, sampler(kPoint, kNormalized)), at_levels({0, 2}), 1));
}

CASE(level_filter_bias_and_clamp) {
  CUDA_RESOURCE_DESC source = resource(flat_mipmap());
  struct {
    const char* name;
    float bias, low, high;
  } settings[] = {{"plain", 0, 0, 15}, {"biased", 1, 0, 15}, {"clamped", 0, 1, 2.5f}, {"zeroed_clamps", 0, 0, 0}};
  for (auto [name, bias, low, high] : settings) {
    CUDA_TEXTURE_DESC desc = mip_sampler(kLinear);
    desc.mipmapLevelBias = bias, desc.minMipmapLevelClamp = low, desc.maxMipmapLevelClamp = high;
    SEE(name, "~0.02", apply(kLevel2D, new_texture(source, desc), at_levels({0, 0.25, 1.5, 2.75, 4, 6}), 1));
  }
}

CASE(gradients) {
  Points points;
  for (double texels : {0.25, 1.0, 2.0, 4.0, 8.0, 64.0})
    points.push_back({0.5, 0.5, texels / 16, 0.0, 0.0, texels / 16});
  points.push_back({0.5, 0.5, 0.0, -0.25, 0.0625, 0.0});  // the longer gradient decides
  const string code = fetch("tex.grad.2d.v4.f32.f32", kXY, ", {%a2, %a3}, {%a4, %a5}");
  CUDA_RESOURCE_DESC source = resource(flat_mipmap());
  SEE("nearest_level", apply(code, new_texture(source, mip_sampler(kPoint)), points, 1));
  points.push_back({0.5, 0.5, 3.0 / 16, 0.0, 0.0, 3.0 / 16});
  SEE("between_levels", "~0.15", apply(code, new_texture(source, mip_sampler(kLinear)), points, 1));
}

CASE(gather) {
  CUarray array = new_array(kFloat4, {3, 3}, counting(36), CUDA_ARRAY3D_TEXTURE_GATHER);
  for (string channel : {"r", "g", "b", "a"})
    SEE(channel, apply(fetch("tld4." + channel + ".2d.v4.f32.f32", kXY), new_texture(resource(array)),
                       {{1.0, 1.0}, {2.3, 1.6}, {0.2, 2.9}}));
  const string red = fetch("tld4.r.2d.v4.f32.f32", kXY);
  for (auto& [name, mode] : kModes)
    SEE(name, apply(red, new_texture(resource(array), sampler(kLinear, kNormalized, mode)), {{0.0, 0.0}, {1.0, 0.4}}));
  SEE("without_the_gather_flag", apply(red, numbered({3, 3}), {{1.0, 1.0}}));
  CUarray bytes = new_array(kU8x4, {2, 2}, ramp(16), CUDA_ARRAY3D_TEXTURE_GATHER);
  SEE("integers", apply<u32>(fetch("tld4.g.2d.v4.u32.f32", kXY),
                             new_texture(resource(bytes), sampler(kPoint, kAsInteger)), {{1.0, 1.0}}));
}

CASE(queries) {
  auto query = [](const string& what, CUtexObject texture) {
    return apply<u32>("txq." + what + ".b32 %o0, [%t];", texture, {{0}}, 1);
  };
  CUtexObject plane = numbered({5, 3}), volume = numbered({5, 3, 2});
  SEE("1d", query("width", numbered({9})));
  SEE("2d", query("width", plane), query("height", plane));
  SEE("3d", query("width", volume), query("height", volume), query("depth", volume));
}

CASE(level_size_query) {
  CUtexObject mipmap = new_texture(resource(new_mipmap(kFloat, {13, 5}, 4)), mip_sampler(kPoint));
  SEE("size_of_a_level", apply<u32>("txq.level.width.b32 %o0, [%t], %a0; txq.level.height.b32 %o1, [%t], %a0;", mipmap,
                                    {{0}, {1}, {3}}, 2));
}

// Formats.

CASE(unsigned_as_integer) {
  for (const auto& family :
       {EACH_WIDTH(UNSIGNED_INT8, 1), EACH_WIDTH(UNSIGNED_INT16, 2), EACH_WIDTH(UNSIGNED_INT32, 4)})
    for (const Format& format : family) SEE(format.name, read_extremes<u32>(format, "u32", kAsInteger));
  SEE("32_bits_are_never_promoted", read_extremes<u32>(kU32, "u32", 0));
}

CASE(signed_as_integer) {
  for (const auto& family : {EACH_WIDTH(SIGNED_INT8, 1), EACH_WIDTH(SIGNED_INT16, 2), EACH_WIDTH(SIGNED_INT32, 4)})
    for (const Format& format : family) SEE(format.name, read_extremes<int>(format, "s32", kAsInteger));
  CUtexObject texture =
      new_texture(resource(new_array(FORMAT(SIGNED_INT8, 1, 1), {2, 1}, {0xfe, 5})), sampler(kPoint, kAsInteger));
  SEE("float_coordinates", apply<int>(fetch("tex.2d.v4.s32.f32", kXY), texture, {{0.5, 0.5}, {1.5, 0.5}}, 1),
      apply<int>(fetch("tex.level.2d.v4.s32.f32", kXY, ", %a2"), texture, {{0.5, 0.5, 0.0}}, 1));
}

CASE(integers_promoted_to_float) {
  see_promoted({EACH_WIDTH(UNSIGNED_INT8, 1), EACH_WIDTH(SIGNED_INT8, 1), EACH_WIDTH(UNSIGNED_INT16, 2),
                EACH_WIDTH(SIGNED_INT16, 2)});
}

CASE(unorm_and_snorm) { see_promoted({kUnorm8, kUnorm16, kSnorm8, kSnorm16}); }

CASE(packed_10_10_10_2) { see_promoted({{kPacked}}); }

CASE(normalized_formats_ignore_read_as_integer) {
  for (const Format& format : {kUnorm8[0], kSnorm16[0], kPacked})
    SEE(format.name, "~0.000005", read_extremes<float>(format, "f32", kAsInteger));
}

// Alpha too, where graphics APIs give 1.
CASE(absent_channels_are_zero) {
  for (const Format& format : {kFloat, FORMAT(HALF, 2, 4), kU8, kUnorm8[1]}) {
    CUarray array = new_array(format, {1, 1}, Bytes(format.bytes, 0x3c));
    SEE(format.name, "~0.000005", apply(kTexel2D, new_texture(resource(array)), {{0, 0}}));
  }
  CUarray array = new_array(kU32, {1, 1}, {7, 0, 0, 0});
  SEE(kU32.name, apply<u32>(fetch("tex.2d.v4.u32.s32", kXY), new_texture(resource(array)), {{0, 0}}));
}

CASE(half_and_float) {
  const Bytes halves = cast<u8>(vector<u16>{0x3c00, 0xc100, 0x3555, 0x7bff, 0x0400, 0x0001, 0x7c00, 0xfc00}),
              floats = cast<u8>(vector<float>{1, -2.5f, 0.1f, 3e38f, 2e-38f, 16777215, 1 / 0.0f, -1 / 0.0f});
  for (const auto& family : {EACH_WIDTH(HALF, 2), EACH_WIDTH(FLOAT, 4)})
    for (const Format& format : family) {
      size_t width = 8 / format.channels;
      CUarray array = new_array(format, {width, 1}, format.id == CU_AD_FORMAT_HALF ? halves : floats);
      SEE(format.name, apply(kTexel2D, new_texture(resource(array)), every_texel(width, 1), format.channels));
    }
}

CASE(half_results) {
  const string widen = "cvt.f32.f16 %o0, %h0; cvt.f32.f16 %o1, %h1; cvt.f32.f16 %o2, %h2; cvt.f32.f16 %o3, %h3;";
  std::pair<Format, Bytes> images[] = {
      {kHalf4, cast<u8>(vector<u16>{0x3c00, 0xb800, 0x3555, 0, 0x3400, 0x3a00, 0xbc00, 0x2e66})},
      {kFloat4, float_texels(8)},
      {kUnorm8[2], pattern(8)}};
  for (auto& [format, data] : images) {
    CUtexObject texture = new_texture(resource(new_array(format, {2, 1}, data)), sampler(kLinear));
    SEE(format.name + ".texel", "~0.0005",
        apply("tex.2d.v4.f16.s32 {%h0, %h1, %h2, %h3}, [%t, {%a0, %a1}];" + widen, texture, every_texel(2, 1)));
    SEE(format.name + ".filtered", "~0.004",
        apply("tex.2d.v4.f16.f32 {%h0, %h1, %h2, %h3}, [%t, {%a0, %a1}];" + widen, texture, {{1.0, 0.5}}));
    SEE(format.name + ".pairs", "~0.0005",
        apply("tex.2d.v2.f16x2.s32 {%r1, %r2}, [%t, {%a0, %a1}]; mov.b32 {%h0, %h1}, %r1; mov.b32 {%h2, %h3}, %r2;" +
                  widen,
              texture, {{1, 0}}));
  }
}

CASE(srgb) {
  CUarray array = new_array(kU8x4, {3, 1}, {0, 10, 64, 64, 128, 188, 255, 128, 255, 0, 30, 255});
  SEE("alpha_stays_linear", "~0.003",
      apply(k2D, new_texture(resource(array), sampler(kPoint, CU_TRSF_SRGB)), {{0.5, 0.5}, {1.5, 0.5}, {2.5, 0.5}}));
  SEE("decoded_before_filtering", "~0.006",
      apply(k2D, new_texture(resource(array), sampler(kLinear, CU_TRSF_SRGB)), {{2.0, 0.5}}));
}
