// Texture and surface references: module variables that hold the handle of whatever the host last bound them to.
#pragma once

#include <map>

#include "abi/module.h"
#include "driver/images/descriptor.h"
#include "driver/images/texels.h"

namespace ferry::driver {

class Reference {
 public:
  struct State {
    std::optional<CUDA_RESOURCE_DESC> resource;  // Its own format does not count.
    TexelFormat format;
    CUDA_TEXTURE_DESC sampler{{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP}};
  };

  explicit Reference(FerryHandleKind kind) : kind_(kind) {}

  State state() const;
  // Launches that are already queued do not see the change.
  void change(const std::function<void(State&)>& edit);
  // It stays the same until the next change.
  std::shared_ptr<const Descriptor> descriptor(Context& context);

 private:
  const FerryHandleKind kind_;
  mutable std::mutex mutex_;
  State state_;
  std::shared_ptr<const Descriptor> descriptor_;
};

struct TextureReference final : Handled<CUtexref>, Reference {
  TextureReference() : Reference(kFerryTextureReference) {}
};

struct SurfaceReference final : Handled<CUsurfref>, Reference {
  SurfaceReference() : Reference(kFerrySurfaceReference) {}
};

// The references of one module.
class References {
 public:
  // Publishes one for each such variable.
  void declare(Object& module, const abi::ModuleFacts& facts, Address variables);
  // Refuses with CUDA_ERROR_NOT_FOUND a variable that is not of this kind.
  uint64_t numberOf(const abi::VariableFacts& variable, abi::VariableFacts::Kind kind) const;

  // Brings the variables up to date for the stream's next launch.
  void prepareLaunch(Stream& stream);

 private:
  struct Variable {
    std::shared_ptr<Reference> reference;
    uint64_t number;
    Address address;
    std::shared_ptr<const Descriptor> held;
  };

  std::map<const abi::VariableFacts*, Variable> variables_;
  std::mutex mutex_;
  std::shared_ptr<SyncPoint> written_;
  std::map<uint64_t, std::weak_ptr<Stream>> readers_;  // By id, those with launches since the last write.
};

}  // namespace ferry::driver
