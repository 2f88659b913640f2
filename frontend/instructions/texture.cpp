// tex, tld4, txq and istypep. The sampling itself is devicelib's.
#include "frontend/instructions/image.h"

namespace ferry::frontend {
namespace {

constexpr ir::Type kTexel = ir::kI32.vector(4);

ir::Value paddedToFour(Lowering& in, std::vector<ir::Value> values) {
  values.resize(4, in.constant(values[0]->type, 0));
  return in.vector(values);
}

// Reads the operands from `index` on: an offset in texels, then a depth to compare with. Either may be absent. The
// depth counts only for a depth texture, which CUDA cannot make.
std::vector<ir::Value> texelOffsets(Lowering& in, unsigned index, Geometry geometry) {
  std::vector<ir::Value> offsets(geometry.axes, in.i32(0));
  if (index < in.operandCount() && in.operand(index).kind == ptx::Operand::Kind::Vector) {
    if (geometry.cube) in.invalid("a cube takes no offset");
    offsets = leadingElements(in, in.operand(index++), *ptx::findType("s32"), geometry.axes);
  }
  if (index < in.operandCount()) in.get(in.operand(index++), *ptx::findType("f32"));
  if (index < in.operandCount()) in.invalid("there are too many operands");
  return offsets;
}

// The arguments that ferry_texture_sample and the like start with.
struct SamplePoint {
  ir::Value handle, form, point, layer;
};

SamplePoint samplePoint(Lowering& in, Geometry geometry, bool levelGiven) {
  ImagePlace place = imagePlace(in, 1, geometry, in.type(1));
  // NVIDIA samples a 1D texture as a 2D one at y = 0, where the border blends in, but a layered one at y = 0.5.
  if (geometry.axes == 1 && geometry.layered) place.coordinates.push_back(in.real(ir::kF32, 0.5));
  unsigned form = geometry.cube ? kFerryCube : geometry.axes == 3 ? kFerryVolume : 0;
  if (levelGiven) form |= kFerryLevelGiven;
  return {place.handle, in.i32(form), paddedToFour(in, place.coordinates), place.layer};
}

void setTexel(Lowering& in, ir::Value texel) {
  std::vector<ir::Value> channels = in.elements(texel);
  if (in.type() == "f16" || in.type() == "f16x2") {
    for (ir::Value& channel : channels) channel = in.convert(ir::Op::FConvert, ir::kF16, in.bitcast(ir::kF32, channel));
  }
  if (in.type() == "f16x2") {
    channels = {in.concatenate(channels[0], channels[1]), in.concatenate(channels[2], channels[3])};
  }
  in.results(0, channels);
  in.secondResult(in.boolean(true));  // Without sparse arrays every texel is resident.
}

void fetchTexel(Lowering& in) {
  Geometry geometry = geometryOf(in);
  if (geometry.cube) in.invalid("a cube needs .f32 coordinates");
  bool hasLevel = in.has("level");
  ImagePlace place = imagePlace(in, 1, geometry, in.type(1));
  std::vector<ir::Value> offsets = texelOffsets(in, hasLevel ? 3 : 2, geometry);
  for (unsigned axis = 0; axis < geometry.axes; ++axis) {
    place.coordinates[axis] = in.add(place.coordinates[axis], offsets[axis]);
  }
  auto [x, y, slice] = columnRowSlice(in, place);
  ir::Value level = hasLevel ? in.source(2) : in.i32(0);
  setTexel(in, in.call("ferry_texture_fetch", kTexel, {place.handle, x, y, slice, level}, ir::Op::CallReading));
}

void sampleTexture(Lowering& in) {
  Geometry geometry = geometryOf(in);
  unsigned detailOperands = in.which({"level", "grad"}) + 1;
  auto [handle, form, point, layer] = samplePoint(in, geometry, detailOperands != 0);
  ir::Value detail = in.has("level") ? in.source(2) : in.real(ir::kF32, 0);
  if (in.has("grad")) {
    auto gradient = [&](unsigned index) {
      return paddedToFour(in, leadingElements(in, in.operand(index), in.type(1), geometry.axes));
    };
    detail =
        in.call("ferry_texture_detail", ir::kF32, {handle, form, point, gradient(2), gradient(3)}, ir::Op::CallReading);
  }
  ir::Value offset = paddedToFour(in, texelOffsets(in, 2 + detailOperands, geometry));
  setTexel(in,
           in.call("ferry_texture_sample", kTexel, {handle, form, point, layer, offset, detail}, ir::Op::CallReading));
}

void lowerTex(Lowering& in) {
  if (in.type(1).isFloat()) return sampleTexture(in);
  if (in.has("grad")) in.unsupported("gradients need .f32 coordinates");
  fetchTexel(in);
}

void gatherTexels(Lowering& in) {
  Geometry geometry = geometryOf(in);
  auto [handle, form, point, layer] = samplePoint(in, geometry, false);
  ir::Value offset = paddedToFour(in, texelOffsets(in, 2, geometry)), channel = in.i32(in.which({"r", "g", "b", "a"}));
  setTexel(in,
           in.call("ferry_texture_gather", kTexel, {handle, form, point, layer, offset, channel}, ir::Op::CallReading));
}

void queryTexture(Lowering& in) {
  in.result(queryImage(in, queriedHandle(in, 1), in.has("level") ? in.source(2) : in.i32(0)));
}

template <size_t kOffset>
void queryField(Lowering& in) {
  in.result(imageField(in, queriedHandle(in, 1), kOffset));
}

void queryAddressMode(Lowering& in) {
  int axis = in.which({"addr_mode_0", "addr_mode_1", "addr_mode_2"});
  in.result(imageField(in, queriedHandle(in, 1), offsetof(FerryImage, addressMode) + sizeof(unsigned) * axis));
}

// Only references are of these types; an object is of none.
void testHandleKind(Lowering& in) {
  ir::Value kind = imageField(in, in.handle(in.operand(1)), offsetof(FerryImage, handleKind));
  in.result(in.eq(kind, kFerryTextureReference + in.which({"texref", "samplerref", "surfref"})));
}

#define GEOMETRY "(.1d|.2d|.3d|.a1d|.a2d|.cube|.acube|.2dms|.a2dms)"
#define FOUR_RESULTS ".v4(.u32|.s32|.f16|.f32)(.s32|.f32)"
#define TWO_PAIRS ".v2.f16x2(.s32|.f32)"

constexpr Rule kTextureRules[] = {
    {"tex{.base}" GEOMETRY FOUR_RESULTS, "={T}|pred, [], _?, _?", lowerTex},
    {"tex{.base}" GEOMETRY TWO_PAIRS, "={T}|pred, [], _?, _?", lowerTex, 53},
    {"tex.level" GEOMETRY FOUR_RESULTS, "={T}|pred, [], U, _?, _?", lowerTex, 30},
    {"tex.level" GEOMETRY TWO_PAIRS, "={T}|pred, [], U, _?, _?", lowerTex, 53},
    {"tex.grad" GEOMETRY FOUR_RESULTS, "={T}|pred, [], _, _, _?, _?", lowerTex, 30},
    {"tex.grad" GEOMETRY TWO_PAIRS, "={T}|pred, [], _, _, _?, _?", lowerTex, 53},
    {"tld4(.r|.g|.b|.a)(.2d|.a2d|.cube|.acube).v4(.u32|.s32|.f32).f32", "={T}|pred, [], _?, _?", gatherTexels, 20},
    {"txq(.width|.height|.depth|.channel_data_type|.channel_order|.array_size).b32", "=T, []", queryTexture},
    {"txq.level(.width|.height|.depth).b32", "=T, [], s32", queryTexture, 30},
    {"txq.normalized_coords.b32", "=T, []", queryField<offsetof(FerryImage, normalizedCoordinates)>},
    {"txq.num_mipmap_levels.b32", "=T, []", queryField<offsetof(FerryImage, mipmapLevels)>},
    {"txq.filter_mode.b32", "=T, []", queryField<offsetof(FerryImage, filtersTexels)>},
    {"txq(.addr_mode_0|.addr_mode_1|.addr_mode_2).b32", "=T, []", queryAddressMode},
    {"txq(.num_samples|.force_unnormalized_coords).b32", "=T, []", [](Lowering& in) { in.result(in.i32(0)); }},
    {"istypep(.texref|.samplerref|.surfref)", "=pred, _", testHandleKind, 30},
};

#undef GEOMETRY
#undef FOUR_RESULTS
#undef TWO_PAIRS

}  // namespace

Rules textureRules() { return kTextureRules; }

}  // namespace ferry::frontend
