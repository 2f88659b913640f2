// Texture and surface references. A call only changes the reference's state; the next launch acts on it.
#include <algorithm>

#include "driver/api/api.h"
#include "driver/images/reference.h"
#include "driver/kernel/module.h"

namespace ferry::driver {
namespace {

using ReferenceState = Reference::State;

template <class Handle>
Handle referenceNamed(CUmodule handle, const char* name, abi::VariableFacts::Kind kind) {
  auto module = find<Module>(handle);
  return std::bit_cast<Handle>(module->references.numberOf(findVariable(module->facts(), name), kind));
}

ReferenceState stateOf(CUtexref texture) { return find<TextureReference>(texture)->state(); }

template <class T>
void setInSampler(CUtexref texture, T CUDA_TEXTURE_DESC::* field, T value) {
  find<TextureReference>(texture)->change([&](ReferenceState& state) { state.sampler.*field = value; });
}

// A format, if there is one, replaces the reference's.
void bindReference(Reference& reference, std::optional<CUDA_RESOURCE_DESC> resource,
                   std::optional<TexelFormat> format) {
  reference.change([&](ReferenceState& state) {
    state.resource = resource;
    state.format = format.value_or(state.format);
  });
}

void bindToArrays(CUtexref texture, const CUDA_RESOURCE_DESC& resource, const Array& first, unsigned flags) {
  requireFlags(flags, CU_TRSA_OVERRIDE_FORMAT);
  bindReference(*find<TextureReference>(texture), resource, flags ? std::optional(first.format) : std::nullopt);
}

CUDA_RESOURCE_DESC boundResource(const ReferenceState& state, std::initializer_list<CUresourcetype> kinds) {
  require(state.resource && std::ranges::count(kinds, state.resource->resType),
          "the reference is bound to no such thing");
  return *state.resource;
}

void checkTextureAxis(int axis) { require(axis >= 0 && axis < 3, "a texture has no such dimension"); }

}  // namespace

void api::moduleGetTexRef(CUtexref* texture, CUmodule module, const char* name) {
  required(texture) = referenceNamed<CUtexref>(module, name, abi::VariableFacts::Kind::Texture);
}

void api::moduleGetSurfRef(CUsurfref* surface, CUmodule module, const char* name) {
  required(surface) = referenceNamed<CUsurfref>(module, name, abi::VariableFacts::Kind::Surface);
}

void api::texRefCreate(CUtexref* texture) {
  CUtexref& result = required(texture);
  result = publish(std::make_shared<TextureReference>(), currentContext().get())->handle();
}

void api::texRefDestroy(CUtexref texture) { withdraw(*find<TextureReference>(texture)); }

void api::texRefSetArray(CUtexref texture, CUarray array, unsigned flags) {
  bindToArrays(texture, {CU_RESOURCE_TYPE_ARRAY, {.array = {array}}}, *find<Array>(array), flags);
}

void api::texRefSetMipmappedArray(CUtexref texture, CUmipmappedArray mipmap, unsigned flags) {
  bindToArrays(texture, {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, {.mipmap = {mipmap}}},
               *find<MipmappedArray>(mipmap)->levels[0], flags);
}

// The texture starts at the aligned address below, and the program adds the offset to its coordinates.
void api::texRefSetAddress(size_t* offset, CUtexref texture, CUdeviceptr address, size_t bytes) {
  auto reference = find<TextureReference>(texture);
  const Device& device = currentContext()->device;
  size_t excess = address % device.attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  require(offset || !excess, "the address is misaligned, and there is nowhere to put its offset");
  std::optional<CUDA_RESOURCE_DESC> resource;
  if (address) {
    TexelFormat format = reference->state().format;
    resource = {CU_RESOURCE_TYPE_LINEAR, {.linear = {address - excess, format.id, format.channels, bytes + excess}}};
    Texels::of(device, *resource);
  }
  bindReference(*reference, resource, std::nullopt);
  setIfWanted(offset, excess);
}

void api::texRefSetAddress2D(CUtexref texture, const CUDA_ARRAY_DESCRIPTOR* shape, CUdeviceptr address, size_t pitch) {
  auto reference = find<TextureReference>(texture);
  auto [width, height, format, channels] = required(shape);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_PITCH2D, {.pitch2D = {address, format, channels, width, height, pitch}}};
  bindReference(*reference, resource, Texels::of(currentContext()->device, resource).format);
}

void api::texRefSetFormat(CUtexref texture, CUarray_format format, int channels) {
  find<TextureReference>(texture)->change(
      [&](ReferenceState& state) { state.format = TexelFormat::of(format, channels); });
}

void api::texRefSetAddressMode(CUtexref texture, int axis, CUaddress_mode mode) {
  checkTextureAxis(axis);
  checkAddressMode(mode);
  find<TextureReference>(texture)->change([&](ReferenceState& state) { state.sampler.addressMode[axis] = mode; });
}

void api::texRefSetFilterMode(CUtexref texture, CUfilter_mode mode) {
  checkFilterMode(mode);
  setInSampler(texture, &CUDA_TEXTURE_DESC::filterMode, mode);
}

void api::texRefSetMipmapFilterMode(CUtexref texture, CUfilter_mode mode) {
  checkFilterMode(mode);
  setInSampler(texture, &CUDA_TEXTURE_DESC::mipmapFilterMode, mode);
}

void api::texRefSetMipmapLevelBias(CUtexref texture, float bias) {
  setInSampler(texture, &CUDA_TEXTURE_DESC::mipmapLevelBias, bias);
}

void api::texRefSetMipmapLevelClamp(CUtexref texture, float least, float most) {
  setInSampler(texture, &CUDA_TEXTURE_DESC::minMipmapLevelClamp, least);
  setInSampler(texture, &CUDA_TEXTURE_DESC::maxMipmapLevelClamp, most);
}

void api::texRefSetMaxAnisotropy(CUtexref texture, unsigned most) {
  setInSampler(texture, &CUDA_TEXTURE_DESC::maxAnisotropy, most);
}

void api::texRefSetBorderColor(CUtexref texture, float* colour) {
  find<TextureReference>(texture)->change(
      [&](ReferenceState& state) { std::ranges::copy(requiredArray(colour, 4), state.sampler.borderColor); });
}

void api::texRefSetFlags(CUtexref texture, unsigned flags) {
  checkSamplerFlags(flags);
  setInSampler(texture, &CUDA_TEXTURE_DESC::flags, flags);
}

void api::texRefGetAddress(CUdeviceptr* address, CUtexref texture) {
  CUDA_RESOURCE_DESC resource = boundResource(stateOf(texture), {CU_RESOURCE_TYPE_LINEAR, CU_RESOURCE_TYPE_PITCH2D});
  required(address) =
      resource.resType == CU_RESOURCE_TYPE_LINEAR ? resource.res.linear.devPtr : resource.res.pitch2D.devPtr;
}

void api::texRefGetArray(CUarray* array, CUtexref texture) {
  required(array) = boundResource(stateOf(texture), {CU_RESOURCE_TYPE_ARRAY}).res.array.hArray;
}

void api::texRefGetMipmappedArray(CUmipmappedArray* mipmap, CUtexref texture) {
  required(mipmap) = boundResource(stateOf(texture), {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY}).res.mipmap.hMipmappedArray;
}

void api::texRefGetFormat(CUarray_format* id, int* channels, CUtexref texture) {
  TexelFormat format = stateOf(texture).format;
  require(id || channels, "both outputs are null");
  setIfWanted(id, format.id);
  setIfWanted(channels, static_cast<int>(format.channels));
}

void api::texRefGetAddressMode(CUaddress_mode* mode, CUtexref texture, int axis) {
  checkTextureAxis(axis);
  required(mode) = stateOf(texture).sampler.addressMode[axis];
}

void api::texRefGetFilterMode(CUfilter_mode* mode, CUtexref texture) {
  required(mode) = stateOf(texture).sampler.filterMode;
}

void api::texRefGetMipmapFilterMode(CUfilter_mode* mode, CUtexref texture) {
  required(mode) = stateOf(texture).sampler.mipmapFilterMode;
}

void api::texRefGetMipmapLevelBias(float* bias, CUtexref texture) {
  required(bias) = stateOf(texture).sampler.mipmapLevelBias;
}

void api::texRefGetMipmapLevelClamp(float* least, float* most, CUtexref texture) {
  CUDA_TEXTURE_DESC sampler = stateOf(texture).sampler;
  required(least) = sampler.minMipmapLevelClamp;
  required(most) = sampler.maxMipmapLevelClamp;
}

void api::texRefGetMaxAnisotropy(int* most, CUtexref texture) {
  required(most) = static_cast<int>(stateOf(texture).sampler.maxAnisotropy);
}

void api::texRefGetBorderColor(float* colour, CUtexref texture) {
  std::ranges::copy(stateOf(texture).sampler.borderColor, requiredArray(colour, 4).begin());
}

void api::texRefGetFlags(unsigned* flags, CUtexref texture) { required(flags) = stateOf(texture).sampler.flags; }

void api::surfRefSetArray(CUsurfref surface, CUarray handle, unsigned flags) {
  auto reference = find<SurfaceReference>(surface);
  auto array = find<Array>(handle);
  requireFlags(flags, 0);
  require(array->shape.Flags & CUDA_ARRAY3D_SURFACE_LDST, "the array lacks CUDA_ARRAY3D_SURFACE_LDST");
  bindReference(*reference, CUDA_RESOURCE_DESC{CU_RESOURCE_TYPE_ARRAY, {.array = {handle}}}, array->format);
}

void api::surfRefGetArray(CUarray* array, CUsurfref surface) {
  required(array) = boundResource(find<SurfaceReference>(surface)->state(), {CU_RESOURCE_TYPE_ARRAY}).res.array.hArray;
}

}  // namespace ferry::driver
