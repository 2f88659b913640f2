// A FerryImage in device memory. Its address is what kernels know as a texture's or surface's handle.
#pragma once

#include <deque>

#include "abi/texture.h"
#include "driver/memory/memory.h"

namespace ferry::driver {

// Programs make and destroy textures for every frame, and a runtime's allocator is too slow for that.
class DescriptorPool {
 public:
  explicit DescriptorPool(Device& device) : device(device) {}
  Address take();
  void giveBack(Address slot);

  Device& device;

 private:
  std::mutex mutex_;
  std::deque<OwnedMemory> blocks_;  // In the map of allocations, so that a launch's capture finds them.
  std::deque<Address> free_;        // The longest unused is first, so that a stale handle stays stale for long.
};

// No queued work may be using it when it is destroyed.
class Descriptor {
 public:
  Descriptor(std::shared_ptr<DescriptorPool> pool, FerryImage image, std::shared_ptr<const Object> owner);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { pool_->giveBack(address_); }

  Address address() const { return address_; }

 private:
  const std::shared_ptr<DescriptorPool> pool_;
  const std::shared_ptr<const Object> owner_;  // Of the texels.
  const Address address_;
};

}  // namespace ferry::driver
