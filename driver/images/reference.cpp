#include "driver/images/reference.h"

#include <utility>

#include "driver/stream/stream.h"

namespace ferry::driver {
namespace {

// An array that has been destroyed leaves the reference unbound.
Texels boundTexels(const Device& device, const Reference::State& state) {
  if (!state.resource) return {};
  CUDA_RESOURCE_DESC resource = *state.resource;
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_ARRAY:
      if (!tryFind<Array>(resource.res.array.hArray)) return {};
      break;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      if (!tryFind<MipmappedArray>(resource.res.mipmap.hMipmappedArray)) return {};
      break;
    case CU_RESOURCE_TYPE_LINEAR:
      resource.res.linear.format = state.format.id;
      resource.res.linear.numChannels = state.format.channels;
      break;
    case CU_RESOURCE_TYPE_PITCH2D: break;
  }
  Texels texels = Texels::of(device, resource);
  texels.reinterpretAs(state.format);
  return texels;
}

}  // namespace

Reference::State Reference::state() const {
  std::lock_guard lock(mutex_);
  return state_;
}

void Reference::change(const std::function<void(State&)>& edit) {
  std::lock_guard lock(mutex_);
  edit(state_);
  descriptor_.reset();
}

std::shared_ptr<const Descriptor> Reference::descriptor(Context& context) {
  std::lock_guard lock(mutex_);
  if (!descriptor_) {
    Texels texels = boundTexels(context.device, state_);
    FerryImage image = kind_ == kFerrySurfaceReference ? texels.describeSurface() : texels.describe(state_.sampler);
    image.handleKind = kind_;
    descriptor_ = std::make_shared<Descriptor>(context.descriptors, image, texels.owner);
  }
  return descriptor_;
}

void References::declare(Object& module, const abi::ModuleFacts& facts, Address variables) {
  for (const abi::VariableFacts& variable : facts.variables) {
    auto add = [&](auto reference) {
      variables_[&variable] = {reference, publish(reference, &module)->number(), variables + variable.offset};
    };
    if (variable.kind == abi::VariableFacts::Kind::Texture) add(std::make_shared<TextureReference>());
    if (variable.kind == abi::VariableFacts::Kind::Surface) add(std::make_shared<SurfaceReference>());
  }
}

uint64_t References::numberOf(const abi::VariableFacts& variable, abi::VariableFacts::Kind kind) const {
  require(variable.kind == kind, "the name is that of another kind of variable", CUDA_ERROR_NOT_FOUND);
  return variables_.at(&variable).number;
}

// All streams read the same variables, so a write waits for earlier launches, and later ones wait for it.
void References::prepareLaunch(Stream& stream) {
  if (variables_.empty()) return;
  std::lock_guard lock(mutex_);
  for (auto& [facts, variable] : variables_) {
    std::shared_ptr<const Descriptor> wanted = variable.reference->descriptor(stream.context());
    if (wanted == variable.held) continue;
    if (written_) stream.await(written_);
    for (const auto& [id, weak] : std::exchange(readers_, {})) {
      if (auto reader = weak.lock(); reader && id != stream.id) stream.await(reader->tail());
    }
    stream.onDevice([to = variable.address, handle = wanted->address()](runtime::Queue& queue) {
      for (unsigned half : {0, 1}) queue.fill(to + 4 * half, static_cast<uint32_t>(handle >> 32 * half), 4, 4);
    });
    written_ = stream.tail();
    stream.context().keepUntil(written_, std::exchange(variable.held, wanted));
  }
  if (readers_.try_emplace(stream.id, stream.weak_from_this()).second) stream.await(written_);
}

}  // namespace ferry::driver
