// What level_zero/ and hip/ both need in order to implement device.h.
#pragma once

#include <deque>

#include "runtime/device.h"

namespace ferry::runtime {

// The granularity of virtual memory that CUDA programs are used to, and that gets a GPU's large pages.
inline constexpr uint64_t kLargePageBytes = 2 << 20;

inline void* pointer(Address address) { return reinterpret_cast<void*>(address); }
inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

// Lets a call create its handle straight into a std::unique_ptr: zeKernelCreate(..., Into(kernel)).
template <class Owner>
class Into {
 public:
  explicit Into(Owner& owner) : owner_(owner) {}
  Into(const Into&) = delete;
  ~Into() { owner_.reset(handle_); }
  operator typename Owner::pointer *() { return &handle_; }

 private:
  Owner& owner_;
  typename Owner::pointer handle_ = nullptr;
};

// Static and dynamic together; 0 for a kernel that takes none. Throws if the device has less.
uint32_t sharedBytesOfLaunch(const DeviceInfo& device, const abi::KernelLayout& layout, uint32_t dynamicSharedBytes);

// Stages in device memory a queue's argument blocks that are too large to pass by value. The queue must have
// finished when this is destroyed.
class ArgumentStage {
 public:
  explicit ArgumentStage(Device& device) : device_(device) {}

  // The bytes of the entry point's first argument, which last until the next call: the block itself, or the address
  // to which `queue` will have copied it.
  std::span<const std::byte> firstArgument(Queue& queue, const abi::KernelLayout& layout, const Launch& launch);

 private:
  struct Free {
    Device* device;
    MemoryKind kind;
    void operator()(void* start) const;
  };
  using Memory = std::unique_ptr<void, Free>;

  struct HostBuffer {
    Memory memory;
    std::shared_ptr<Event> copied;
  };

  Memory allocate(MemoryKind kind);

  Device& device_;
  std::deque<HostBuffer> onHost_;  // The least recently used is first.
  Memory onDevice_;                // One is enough: each copy into it follows the launch that read it.
  Address address_ = 0;
};

}  // namespace ferry::runtime
