// Texture and surface objects.
#include "driver/api/api.h"
#include "driver/images/descriptor.h"
#include "driver/images/texels.h"

namespace ferry::driver {
namespace {

// Its handle is the address of its descriptor. It keeps what it was made from, to give that back unchanged.
struct ImageObject : Handled<unsigned long long> {
  ImageObject(Context& context, const FerryImage& image, const Texels& texels, const CUDA_RESOURCE_DESC& resource)
      : context(context.weak_from_this()), descriptor(context.descriptors, image, texels.owner), resource(resource) {}

  const std::weak_ptr<Context> context;
  const Descriptor descriptor;
  const CUDA_RESOURCE_DESC resource;
};

struct TextureObject final : ImageObject {
  using ImageObject::ImageObject;
  CUDA_TEXTURE_DESC sampler{};
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
};

struct SurfaceObject final : ImageObject {
  using ImageObject::ImageObject;
};

ImageObject::Handle publishImage(const std::shared_ptr<ImageObject>& object, Context& context) {
  publishObject(object, &context, object->descriptor.address());
  return object->handle();
}

template <class T>
std::shared_ptr<T> findImage(ImageObject::Handle handle) {
  currentContext();
  return find<T>(handle, CUDA_ERROR_INVALID_VALUE);
}

// Programs destroy an object right after the launch that uses it, and NVIDIA lets them destroy what does not exist.
template <class T>
void destroyImage(ImageObject::Handle handle) {
  currentContext();
  auto object = tryFind<T>(handle);
  if (!object) return;
  if (auto context = object->context.lock()) {
    for (auto& point : context->endOfAllWork()) context->keepUntil(std::move(point), object);
  }
  withdraw(*object);
}

}  // namespace

void api::texObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampler,
                          const CUDA_RESOURCE_VIEW_DESC* view) {
  auto context = currentContext();
  CUtexObject& result = required(texture);
  Texels texels = Texels::of(context->device, required(resource));
  if (view) texels.narrowTo(*view);
  auto object = std::make_shared<TextureObject>(*context, texels.describe(required(sampler)), texels, *resource);
  object->sampler = *sampler;
  if (view) object->view = *view;
  result = publishImage(object, *context);
}

void api::texObjectDestroy(CUtexObject texture) { destroyImage<TextureObject>(texture); }

void api::texObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  required(resource) = findImage<TextureObject>(texture)->resource;
}

void api::texObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampler, CUtexObject texture) {
  required(sampler) = findImage<TextureObject>(texture)->sampler;
}

// Without a view NVIDIA leaves the output alone.
void api::texObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject texture) {
  CUDA_RESOURCE_VIEW_DESC& result = required(view);
  result = findImage<TextureObject>(texture)->view.value_or(result);
}

void api::surfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  auto context = currentContext();
  CUsurfObject& result = required(surface);
  require(required(resource).resType == CU_RESOURCE_TYPE_ARRAY, "a surface needs an array");
  Texels texels = Texels::of(context->device, *resource);
  result =
      publishImage(std::make_shared<SurfaceObject>(*context, texels.describeSurface(), texels, *resource), *context);
}

void api::surfObjectDestroy(CUsurfObject surface) { destroyImage<SurfaceObject>(surface); }

void api::surfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  required(resource) = findImage<SurfaceObject>(surface)->resource;
}

void api::deviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned channels, CUdevice device) {
  findDevice(device);
  required(width) = TexelFormat::of(format, channels).widestLine();
}

}  // namespace ferry::driver
