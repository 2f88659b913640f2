// Arrays, texture objects and surface objects.
#include "libraries/cudart/textures.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "libraries/cudart/entry.h"
#include "libraries/cudart/formats.h"

namespace ferry::cudart {
namespace {

// CUDA 13 padded two structures at their ends. An older caller has only this much of each.
constexpr size_t kResourceSizeIn12 = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);
constexpr size_t kViewSizeIn12 = offsetof(cudaResourceViewDesc, reserved);

cudaChannelFormatDesc makeChannels(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

CUDA_ARRAY3D_DESCRIPTOR toArrayDescriptor(const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags) {
  TexelFormat texel = toTexelFormat(given(channels));
  return {extent.width, extent.height, extent.depth, texel.format, texel.channels, flags};
}

CUresult allocateArray3D(CUarray* array, const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags) {
  CUDA_ARRAY3D_DESCRIPTOR description = toArrayDescriptor(channels, extent, flags);
  return cuArray3DCreate(array, &description);
}

CUresult allocateArray(CUarray* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                       unsigned flags) {
  return allocateArray3D(array, channels, {width, height, 0}, flags);
}

CUresult allocateMipmap(CUmipmappedArray* mipmap, const cudaChannelFormatDesc* channels, cudaExtent extent,
                        unsigned levels, unsigned flags) {
  CUDA_ARRAY3D_DESCRIPTOR description = toArrayDescriptor(channels, extent, flags);
  return cuMipmappedArrayCreate(mipmap, &description, levels);
}

CUresult freeArray(CUarray array) { return array ? cuArrayDestroy(array) : CUDA_SUCCESS; }
CUresult freeMipmap(CUmipmappedArray mipmap) { return mipmap ? cuMipmappedArrayDestroy(mipmap) : CUDA_SUCCESS; }

void getChannels(cudaChannelFormatDesc* channels, CUarray array) { given(channels) = channelsOf(array); }

void getArrayInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR description = describeArray(array);
  if (channels) *channels = channelsOf(array);
  if (extent) *extent = {description.Width, description.Height, description.Depth};
  if (flags) *flags = description.Flags;
}

CUresult getLinearTextureLimit(size_t* texels, const cudaChannelFormatDesc* channels, int device) {
  TexelFormat texel = toTexelFormat(given(channels));
  return cuDeviceGetTexture1DLinearMaxWidth(texels, texel.format, texel.channels, device);
}

CUDA_RESOURCE_DESC toDriverResource(const cudaResourceDesc& resource) {
  CUDA_RESOURCE_DESC out{.resType = convert<CUresourcetype>(resource.resType), .res = {.reserved = {}}};
  switch (resource.resType) {
    case cudaResourceTypeArray: out.res.array = {convert<CUarray>(resource.res.array.array)}; return out;
    case cudaResourceTypeMipmappedArray:
      out.res.mipmap = {convert<CUmipmappedArray>(resource.res.mipmap.mipmap)};
      return out;
    case cudaResourceTypeLinear: {
      auto [pointer, channels, size] = resource.res.linear;
      TexelFormat texel = toTexelFormat(channels);
      out.res.linear = {convert<CUdeviceptr>(pointer), texel.format, texel.channels, size};
      return out;
    }
    case cudaResourceTypePitch2D: {
      auto [pointer, channels, width, height, pitch] = resource.res.pitch2D;
      TexelFormat texel = toTexelFormat(channels);
      out.res.pitch2D = {convert<CUdeviceptr>(pointer), texel.format, texel.channels, width, height, pitch};
      return out;
    }
  }
  throw cudaErrorInvalidValue;
}

cudaResourceDesc toRuntimeResource(const CUDA_RESOURCE_DESC& resource) {
  cudaResourceDesc out{.resType = convert<cudaResourceType>(resource.resType), .res = {.reserved = {}}};
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_ARRAY: out.res.array = {convert<cudaArray_t>(resource.res.array.hArray)}; break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      out.res.mipmap = {convert<cudaMipmappedArray_t>(resource.res.mipmap.hMipmappedArray)};
      break;
    case CU_RESOURCE_TYPE_LINEAR: {
      auto [pointer, format, channels, size] = resource.res.linear;
      out.res.linear = {convert<void*>(pointer), toChannels({format, channels}), size};
      break;
    }
    case CU_RESOURCE_TYPE_PITCH2D: {
      auto [pointer, format, channels, width, height, pitch] = resource.res.pitch2D;
      out.res.pitch2D = {convert<void*>(pointer), toChannels({format, channels}), width, height, pitch};
    }
  }
  return out;
}

cudaChannelFormatDesc channelsOfResource(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeLinear) return resource.res.linear.desc;
  if (resource.resType == cudaResourceTypePitch2D) return resource.res.pitch2D.desc;
  auto array = convert<CUarray>(resource.res.array.array);
  if (resource.resType == cudaResourceTypeMipmappedArray) {
    check(forward(cuMipmappedArrayGetLevel, &array, resource.res.mipmap.mipmap, 0u));
  }
  return channelsOf(array);
}

bool holdsIntegers(const cudaChannelFormatDesc& channels) {
  return channels.f == cudaChannelFormatKindSigned || channels.f == cudaChannelFormatKindUnsigned;
}

constexpr std::pair<int cudaTextureDesc::*, unsigned> kTextureFlags[] = {
    {&cudaTextureDesc::sRGB, CU_TRSF_SRGB},
    {&cudaTextureDesc::normalizedCoords, CU_TRSF_NORMALIZED_COORDINATES},
    {&cudaTextureDesc::disableTrilinearOptimization, CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION},
    {&cudaTextureDesc::seamlessCubemap, CU_TRSF_SEAMLESS_CUBEMAP}};

// The fields that the two APIs name alike.
template <class To, class From>
To copySampling(const From& from) {
  To to{};
  std::memcpy(to.addressMode, from.addressMode, sizeof to.addressMode);
  std::ranges::copy(from.borderColor, to.borderColor);
  to.filterMode = convert<decltype(to.filterMode)>(from.filterMode);
  to.mipmapFilterMode = convert<decltype(to.filterMode)>(from.mipmapFilterMode);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  return to;
}

void getView(cudaResourceViewDesc* view, CUtexObject object) {
  CUDA_RESOURCE_VIEW_DESC stored{};
  check(cuTexObjectGetResourceViewDesc(&stored, object));
  static_assert(sizeof stored == sizeof *view);
  std::memcpy(&given(view), &stored, isBefore13() ? kViewSizeIn12 : sizeof stored);
}

template <auto query>
void getResource(cudaResourceDesc* resource, CUtexObject object) {
  CUDA_RESOURCE_DESC stored;
  check(query(&stored, object));
  cudaResourceDesc converted = toRuntimeResource(stored);
  std::memcpy(&given(resource), &converted, isBefore13() ? kResourceSizeIn12 : sizeof converted);
}

CUresult createSurface(CUsurfObject* object, const cudaResourceDesc* resource) {
  CUDA_RESOURCE_DESC driverResource = toDriverResource(given(resource));
  return cuSurfObjectCreate(object, &driverResource);
}

}  // namespace

void checkSampling(const cudaTextureDesc& texture, const cudaChannelFormatDesc& channels) {
  if (texture.readMode == cudaReadModeNormalizedFloat) {
    require(channels.f != cudaChannelFormatKindFloat && channels.x <= 16, cudaErrorInvalidNormSetting);
  } else if (holdsIntegers(channels)) {
    require(texture.filterMode != cudaFilterModeLinear, cudaErrorInvalidFilterSetting);
  } else {
    require(channels.f == cudaChannelFormatKindFloat, cudaErrorInvalidNormSetting);  // The others are normalized.
  }
}

unsigned flagsOf(const cudaTextureDesc& texture) {
  unsigned flags = texture.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0;
  for (auto [field, flag] : kTextureFlags) flags |= texture.*field ? flag : 0;
  return flags;
}

CUresult createTexture(CUtexObject* object, const cudaResourceDesc* resource, const cudaTextureDesc* texture,
                       const cudaResourceViewDesc* view) {
  CUDA_RESOURCE_DESC driverResource = toDriverResource(given(resource));
  auto driverTexture = copySampling<CUDA_TEXTURE_DESC>(given(texture));
  driverTexture.flags = flagsOf(*texture);
  CUDA_RESOURCE_VIEW_DESC driverView{};
  if (view) std::memcpy(&driverView, view, kViewSizeIn12);
  if (driverView.format == CU_RES_VIEW_FORMAT_NONE) checkSampling(*texture, channelsOfResource(*resource));
  return cuTexObjectCreate(object, &driverResource, &driverTexture, view ? &driverView : nullptr);
}

void getSampling(cudaTextureDesc* texture, CUtexObject object) {
  CUDA_TEXTURE_DESC stored;
  check(cuTexObjectGetTextureDesc(&stored, object));
  given(texture) = copySampling<cudaTextureDesc>(stored);
  for (auto [field, flag] : kTextureFlags) texture->*field = (stored.flags & flag) != 0;
  texture->readMode = stored.flags & CU_TRSF_READ_AS_INTEGER ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
}

FERRY_EXPORT(cudaCreateChannelDesc, makeChannels)
FERRY_CALL(cudaGetChannelDesc, getChannels)
FERRY_DEVICE_CALL(cudaDeviceGetTexture1DLinearMaxWidth, getLinearTextureLimit)

FERRY_CALL(cudaMallocArray, allocateArray)
FERRY_CALL(cudaMalloc3DArray, allocateArray3D)
FERRY_CALL(cudaMallocMipmappedArray, allocateMipmap)
FERRY_CALL(cudaFreeArray, freeArray)
FERRY_CALL(cudaFreeMipmappedArray, freeMipmap)
FERRY_CALL(cudaArrayGetInfo, getArrayInfo)
FERRY_CALL(cudaArrayGetMemoryRequirements, cuArrayGetMemoryRequirements)
FERRY_CALL(cudaArrayGetPlane, cuArrayGetPlane)
FERRY_CALL(cudaArrayGetSparseProperties, cuArrayGetSparseProperties)
FERRY_CALL(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel)
FERRY_CALL(cudaMipmappedArrayGetMemoryRequirements, cuMipmappedArrayGetMemoryRequirements)
FERRY_CALL(cudaMipmappedArrayGetSparseProperties, cuMipmappedArrayGetSparseProperties)

FERRY_CALL(cudaDestroyTextureObject, cuTexObjectDestroy)
FERRY_CALL(cudaGetTextureObjectResourceDesc, getResource<cuTexObjectGetResourceDesc>)
FERRY_CALL(cudaGetTextureObjectResourceViewDesc, getView)
FERRY_CALL(cudaCreateSurfaceObject, createSurface)
FERRY_CALL(cudaDestroySurfaceObject, cuSurfObjectDestroy)
FERRY_CALL(cudaGetSurfaceObjectResourceDesc, getResource<cuSurfObjectGetResourceDesc>)

}  // namespace ferry::cudart
