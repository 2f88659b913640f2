// suld, sust, sured and suq. A surface is plain memory, so all but sust.p are ordinary accesses at a checked address.
#include <bit>

#include "abi/status.h"
#include "frontend/instructions/image.h"

namespace ferry::frontend {
namespace {

constexpr unsigned kMaxSurfaceAccessBytes = sizeof FerryImage::border;

struct SurfaceElement {
  ir::Value handle;
  ir::Value address;  // Zero if there is nothing to touch.
  ir::Value exists;
};

// For an access of `bytes`, or of one texel if that is zero. The .b forms count x in bytes, and .p in accesses.
SurfaceElement surfaceElement(Lowering& in, unsigned index, unsigned bytes) {
  if (bytes > kMaxSurfaceAccessBytes) in.invalid("a surface access has 16 bytes at most");
  ImagePlace place = imagePlace(in, index, geometryOf(in), *ptx::findType("s32"));
  place.layer = in.binary(ir::Op::UMin, place.layer, INT32_MAX);  // The layer is unsigned; coordinates are not.
  auto [x, y, slice] = columnRowSlice(in, place);
  ir::Value shift =
      bytes ? in.i32(std::countr_zero(bytes)) : imageField(in, place.handle, offsetof(FerryImage, texelShift));
  if (in.has("b")) x = in.ashr(x, shift);
  ir::Value address = in.call("ferry_surface_address", ir::kI64,
                              {place.handle, x, y, slice, shift, in.i32(in.has("clamp"))}, ir::Op::CallReading);
  if (!in.has("clamp") && !in.has("zero")) in.ifThen(in.eq(address, 0), [&] { in.trap(kFerryOutsideSurface); });
  return {place.handle, address, in.ne(address, 0)};
}

unsigned surfaceAccessBytes(const Lowering& in) { return in.type().bytes() * in.vectorLength(); }

void loadFromSurface(Lowering& in) {
  auto [handle, address, exists] = surfaceElement(in, 1, surfaceAccessBytes(in));
  address = in.select(exists, address, in.add(handle, offsetof(FerryImage, border)));
  in.results(0, in.elements(in.load(in.type().held.vector(in.vectorLength()), address, {})));
}

void storeToSurface(Lowering& in) {
  ir::Value value = in.vector(in.sources(1));
  SurfaceElement element = surfaceElement(in, 0, surfaceAccessBytes(in));
  in.ifThen(element.exists, [&] { in.store(element.address, value, {}); });
}

void storeTexel(Lowering& in) {
  std::vector<ir::Value> channels = in.sources(1);
  channels.resize(4, in.i32(0));
  SurfaceElement element = surfaceElement(in, 0, 0);
  in.ifThen(element.exists, [&] {
    in.call("ferry_surface_store_texel", ir::kVoid, {element.handle, element.address, in.vector(channels)},
            ir::Op::CallWithEffects);
  });
}

void reduceIntoSurface(Lowering& in) {
  using enum ir::AtomicOp;
  constexpr ir::AtomicOp kUnsigned[] = {Add, And, Or, UMin, UMax}, kSigned[] = {Add, And, Or, SMin, SMax};
  int operation = in.which({"add", "and", "or", "min", "max"});
  ir::Value value = in.source(1);
  SurfaceElement element = surfaceElement(in, 0, in.type().bytes());
  auto reduce = [&](bool isSigned) {
    in.atomic((isSigned ? kSigned : kUnsigned)[operation], element.address, value, {.order = ir::Order::Relaxed});
  };
  in.ifThen(element.exists, [&] {
    if (in.has("b") || kSigned[operation] == kUnsigned[operation]) return reduce(in.type().isSigned());
    ir::Value holdsSigned = in.eq(imageField(in, element.handle, offsetof(FerryImage, kind)), +kFerrySigned);
    in.ifThen(holdsSigned, [&] { reduce(true); }, [&] { reduce(false); });
  });
}

#define GEOMETRY "(.1d|.2d|.3d|.a1d|.a2d)"
#define OUTSIDE "{.trap|.clamp|.zero}"

constexpr Rule kSurfaceRules[] = {
    {"suld.b" GEOMETRY "{.ca|.cg|.cs|.cv}{.v2|.v4}(.b8|.b16|.b32|.b64)" OUTSIDE, "=T+*, []", loadFromSurface},
    {"sust.b" GEOMETRY "{.wb|.cg|.cs|.wt}{.v2|.v4}(.b8|.b16|.b32|.b64)" OUTSIDE, "[], T+*", storeToSurface},
    {"sust.p" GEOMETRY "{.wb|.cg|.cs|.wt}{.v2|.v4}.b32" OUTSIDE, "[], T+*", storeTexel, 20},
    {"sured.b(.add|.min|.max)(.1d|.2d|.3d)(.u32|.s32|.u64|.s64)" OUTSIDE, "[], T+*", reduceIntoSurface, 20},
    {"sured.b(.and|.or)(.1d|.2d|.3d).b32" OUTSIDE, "[], T+*", reduceIntoSurface, 20},
    {"sured.p(.add|.min|.max|.and|.or)(.1d|.2d|.3d)(.b32|.b64)" OUTSIDE, "[], T+*", reduceIntoSurface, 20},
    {"suq(.width|.height|.depth|.channel_data_type|.channel_order|.array_size).b32", "=T, []",
     [](Lowering& in) { in.result(queryImage(in, queriedHandle(in, 1), in.i32(0))); }},
    // 1 means a linear layout, which every surface has.
    {"suq.memory_layout.b32", "=T, []", [](Lowering& in) { in.result(in.i32(1)); }},
};

#undef GEOMETRY
#undef OUTSIDE

}  // namespace

Rules surfaceRules() { return kSurfaceRules; }

}  // namespace ferry::frontend
