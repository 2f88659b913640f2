// Texture and surface references, which CUDA 12 removed. Each has a shadow on the host, by whose address calls name it.
#include "libraries/cudart/references.h"

#include <cstring>
#include <map>
#include <mutex>

#include "libraries/cudart/context.h"
#include "libraries/cudart/cuda11.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/formats.h"
#include "libraries/cudart/textures.h"

namespace ferry::cudart {
namespace {

enum class ReferenceKind : uint8_t { Surface, Texture, NormalizingTexture };

struct Binding {
  CUtexref texture;
  cudaChannelFormatDesc channels;
  size_t offset;
  std::optional<TextureReference> applied;  // The shadow as it was when the driver last heard of it.
};

using BindingKey = std::pair<unsigned long long, const TextureReference*>;  // With a context's id.

struct References {
  std::mutex mutex;
  std::map<const void*, ReferenceKind> kinds;
  std::map<BindingKey, Binding> bindings;
};

References& references() {
  static References& instance = *new References;  // Never destroyed: applications call CUDA from their destructors.
  return instance;
}

void registerReference(void* module, const void* shadow, const char* name, ReferenceKind kind) {
  registerShadow(module, shadow, name);
  std::lock_guard lock(references().mutex);
  references().kinds[shadow] = kind;
}

void registerTexture(void* module, const void* shadow, const void*, const char* name, int, int normalizes) {
  registerReference(module, shadow, name, normalizes ? ReferenceKind::NormalizingTexture : ReferenceKind::Texture);
}

void registerSurface(void* module, const void* shadow, const void*, const char* name) {
  registerReference(module, shadow, name, ReferenceKind::Surface);
}

// The reference in the current context.
template <class Handle>
Handle resolve(const void* shadow, CUresult (*lookUp)(Handle*, CUmodule, const char*), cudaError_t otherwise) {
  const std::optional<ModuleSymbol> symbol = findShadow(shadow);
  Handle handle = nullptr;
  require(symbol && lookUp(&handle, symbol->module, symbol->name) == CUDA_SUCCESS, otherwise);
  return handle;
}

CUtexref textureOf(const void* shadow) { return resolve(shadow, cuModuleGetTexRef, cudaErrorInvalidTexture); }
CUsurfref surfaceOf(const void* shadow) { return resolve(shadow, cuModuleGetSurfRef, cudaErrorInvalidSurface); }

BindingKey keyOf(const TextureReference* shadow) {
  unsigned long long context = 0;
  check(cuCtxGetId(nullptr, &context));
  return {context, shadow};
}

// It needs the lock.
void applySampling(const TextureReference& shadow, Binding& binding) {
  if (binding.applied && !std::memcmp(&*binding.applied, &shadow, sizeof shadow)) return;
  const bool normalizes = references().kinds[&shadow] == ReferenceKind::NormalizingTexture;
  const cudaTextureDesc sampling{.filterMode = shadow.filterMode,
                                 .readMode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                                 .sRGB = shadow.sRGB,
                                 .normalizedCoords = shadow.normalized,
                                 .disableTrilinearOptimization = shadow.disableTrilinearOptimization};
  checkSampling(sampling, binding.channels);
  CUtexref texture = binding.texture;
  check(cuTexRefSetFlags(texture, flagsOf(sampling)));
  for (int axis = 0; axis < 3; ++axis) check(forward(cuTexRefSetAddressMode, texture, axis, shadow.addressMode[axis]));
  check(forward(cuTexRefSetFilterMode, texture, shadow.filterMode));
  check(forward(cuTexRefSetMipmapFilterMode, texture, shadow.mipmapFilterMode));
  check(cuTexRefSetMipmapLevelBias(texture, shadow.mipmapLevelBias));
  check(cuTexRefSetMipmapLevelClamp(texture, shadow.minMipmapLevelClamp, shadow.maxMipmapLevelClamp));
  check(cuTexRefSetMaxAnisotropy(texture, shadow.maxAnisotropy));
  binding.applied = shadow;
}

void applyAllBindings() {
  const BindingKey first = keyOf(nullptr);
  std::lock_guard lock(references().mutex);
  auto& bindings = references().bindings;
  for (auto next = bindings.lower_bound(first); next != bindings.end() && next->first.first == first.first;) {
    if (unsigned flags; cuTexRefGetFlags(&flags, next->second.texture) == CUDA_ERROR_INVALID_HANDLE) {
      next = bindings.erase(next);  // Its library has been closed, and the shadow has gone with it.
    } else {
      applySampling(*next->first.second, next->second);
      ++next;
    }
  }
}

bool areSame(const cudaChannelFormatDesc& a, const cudaChannelFormatDesc& b) { return !std::memcmp(&a, &b, sizeof a); }

// Halves are read through a reference to floats.
void requireReadableAs(const cudaChannelFormatDesc& texels, cudaChannelFormatDesc declared) {
  for (int* bits : {&declared.x, &declared.y, &declared.z, &declared.w}) {
    if (declared.f == cudaChannelFormatKindFloat && texels.x == 16 && *bits == 32) *bits = 16;
  }
  require(areSame(texels, declared));
}

// `bindIn` binds the driver's reference, and returns the offset.
void bind(const TextureReference* shadow, const cudaChannelFormatDesc* channels, const auto& bindIn) {
  CUtexref texture = textureOf(shadow);
  const TexelFormat texel = toTexelFormat(given(channels));
  const size_t offset = bindIn(texture, texel);
  const BindingKey key = keyOf(shadow);
  std::lock_guard lock(references().mutex);
  Binding& binding = references().bindings[key] = {texture, *channels, offset};
  applyBoundReferences = applyAllBindings;
  try {
    applySampling(*shadow, binding);  // For graphs, whose launches do not come this way.
  } catch (cudaError_t) {
    // The next launch reports it, unless the program has mended the fields by then.
  }
}

// The C++ form's default size is UINT_MAX, for all that follows.
void bindLinear(size_t* offset, const TextureReference* shadow, CUdeviceptr address,
                const cudaChannelFormatDesc* channels, size_t bytes) {
  bind(shadow, channels, [&](CUtexref texture, TexelFormat texel) {
    requireReadableAs(*channels, shadow->channelDesc);
    CUdeviceptr start = 0;
    size_t size = 0, excess = 0;
    check(cuMemGetAddressRange(&start, &size, address) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS);
    check(cuTexRefSetFormat(texture, texel.format, static_cast<int>(texel.channels)));
    check(cuTexRefSetAddress(offset ? &excess : nullptr, texture, address,
                             std::min<size_t>(bytes, start + size - address)));
    return offset ? *offset = excess : 0;
  });
}

void bindPitched(size_t* offset, const TextureReference* shadow, CUdeviceptr address,
                 const cudaChannelFormatDesc* channels, size_t width, size_t height, size_t pitch) {
  bind(shadow, channels, [&](CUtexref texture, TexelFormat texel) {
    requireReadableAs(*channels, shadow->channelDesc);
    int alignment = 0;
    check(cuDeviceGetAttribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, currentDevice()));
    const size_t excess = address % alignment, texelBytes = channels->x / 8 * texel.channels;
    require(!excess || (offset && excess % texelBytes == 0));
    const CUDA_ARRAY_DESCRIPTOR shape{width + excess / texelBytes, height, texel.format, texel.channels};
    check(cuTexRefSetAddress2D(texture, &shape, address - excess, pitch));
    return offset ? *offset = excess : 0;
  });
}

void bindArray(const TextureReference* shadow, CUarray array, const cudaChannelFormatDesc* channels) {
  bind(shadow, channels, [&](CUtexref texture, TexelFormat) {
    requireReadableAs(channelsOf(array), *channels);
    check(cuTexRefSetArray(texture, array, CU_TRSA_OVERRIDE_FORMAT));
    return 0;
  });
}

void bindMipmap(const TextureReference* shadow, CUmipmappedArray mipmap, const cudaChannelFormatDesc* channels) {
  bind(shadow, channels, [&](CUtexref texture, TexelFormat) {
    CUarray first = nullptr;
    check(cuMipmappedArrayGetLevel(&first, mipmap, 0));
    requireReadableAs(channelsOf(first), *channels);
    check(cuTexRefSetMipmappedArray(texture, mipmap, CU_TRSA_OVERRIDE_FORMAT));
    return 0;
  });
}

void unbind(const TextureReference* shadow) {
  check(cuTexRefSetAddress(nullptr, textureOf(shadow), 0, 0));
  const BindingKey key = keyOf(shadow);
  std::lock_guard lock(references().mutex);
  references().bindings.erase(key);
  if (references().bindings.empty()) applyBoundReferences = nullptr;
}

void getOffset(size_t* offset, const TextureReference* shadow) {
  textureOf(shadow);
  const BindingKey key = keyOf(shadow);
  std::lock_guard lock(references().mutex);
  require(references().bindings.contains(key), cudaErrorInvalidTextureBinding);
  given(offset) = references().bindings[key].offset;
}

CUresult bindSurface(const SurfaceReference* shadow, CUarray array, const cudaChannelFormatDesc*) {
  return cuSurfRefSetArray(surfaceOf(shadow), array, 0);
}

template <auto resolveShadow>
void getReference(const void** reference, const void* shadow) {
  resolveShadow(shadow);
  given(reference) = shadow;
}

}  // namespace

FERRY_EXPORT(__cudaRegisterTexture, registerTexture)
FERRY_EXPORT(__cudaRegisterSurface, registerSurface)
FERRY_OLD_CALL(cudaBindTexture, bindLinear)
FERRY_OLD_CALL(cudaBindTexture2D, bindPitched)
FERRY_OLD_CALL(cudaBindTextureToArray, bindArray)
FERRY_OLD_CALL(cudaBindTextureToMipmappedArray, bindMipmap)
FERRY_OLD_CALL(cudaUnbindTexture, unbind)
FERRY_OLD_CALL(cudaGetTextureAlignmentOffset, getOffset)
FERRY_OLD_CALL(cudaGetTextureReference, getReference<textureOf>)
FERRY_OLD_CALL(cudaBindSurfaceToArray, bindSurface)
FERRY_OLD_CALL(cudaGetSurfaceReference, getReference<surfaceOf>)

}  // namespace ferry::cudart
