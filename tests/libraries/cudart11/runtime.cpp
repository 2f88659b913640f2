#include "tests/libraries/cudart11/runtime.h"

#include "abi/fatbin.h"

namespace ferry::test {
namespace {

constexpr char kPtx[] = R"(
.version 7.0
.target sm_52
.address_size 64
.global .texref linear;
.global .texref image;
.global .texref normalised;
.global .surfref surface;
.visible .entry fetch(.param .u64 out, .param .u32 x) {
  .reg .b32 %r<5>; .reg .b64 %d;
  ld.param.u64 %d, [out]; ld.param.u32 %r4, [x];
  tex.1d.v4.s32.s32 {%r0, %r1, %r2, %r3}, [linear, {%r4}];
  st.u32 [%d], %r0;
}
.visible .entry sample(.param .u64 out, .param .f32 x) {
  .reg .f32 %f<6>; .reg .b64 %d;
  ld.param.u64 %d, [out]; ld.param.f32 %f4, [x]; mov.f32 %f5, 0.5;
  tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [image, {%f4, %f5}];
  st.f32 [%d], %f0;
  tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [normalised, {%f4, %f5}];
  st.f32 [%d+4], %f0;
}
.visible .entry store(.param .u64 out, .param .u32 x) {
  .reg .b32 %r<2>;
  ld.param.u32 %r0, [x]; mov.u32 %r1, 0;
  sust.b.2d.b32.trap [surface, {%r1, %r1}], {%r0};
})";

struct Fatbin {
  abi::FatbinHeader header{abi::FatbinHeader::kMagic, 1, sizeof header, sizeof(Fatbin) - sizeof header};
  abi::FatbinEntry entry{.kind = abi::FatbinEntry::kPtx,
                         .version = 0x101,
                         .headerBytes = sizeof entry,
                         .payloadBytes = sizeof text,
                         .majorVersion = 7,
                         .architecture = 52,
                         .flags = 0x11};  // 64-bit, for Linux.
  char text[(sizeof kPtx + 7) / 8 * 8] = {};
};

}  // namespace

Module::Module() {
  static Fatbin fatbin;
  std::ranges::copy(kPtx, fatbin.text);
  static const abi::FatbinWrapper wrapper{abi::FatbinWrapper::kMagic, 1, &fatbin};
  void* handle = call<void*>("__cudaRegisterFatBinary", &wrapper);
  for (const char* name : {kFetch, kSample, kStore})
    call<void>("__cudaRegisterFunction", handle, name, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
  call<void>("__cudaRegisterTexture", handle, &linear, "linear", "linear", 1, 0, 0);
  call<void>("__cudaRegisterTexture", handle, &image, "image", "image", 2, 0, 0);
  call<void>("__cudaRegisterTexture", handle, &normalised, "normalised", "normalised", 2, 1, 0);
  call<void>("__cudaRegisterSurface", handle, &surface, "surface", "surface", 2, 0);
  call<void>("__cudaRegisterFatBinaryEnd", handle);
}

Module& module() {
  static Module& registered = *new Module;
  return registered;
}

}  // namespace ferry::test
