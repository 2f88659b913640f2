// A device as CUDA presents it: its limits, its contexts and its primary context.
#pragma once

#include <cuda.h>

#include <memory>
#include <mutex>
#include <vector>

#include "driver/memory/suballocator.h"
#include "runtime/device.h"

namespace ferry::driver {

using runtime::Address;

class Context;

struct NumberedQueue {
  int priority = 0;
  uint64_t number = 0;  // In the order of creation.
  std::unique_ptr<runtime::Queue> native;
};

inline constexpr abi::Dim3 kMaxBlock{1024, 1024, 64};
inline constexpr abi::Dim3 kMaxGrid{0x7fffffff, 65535, 65535};
inline constexpr uint32_t kMaxBlocksPerMultiprocessor = 24;
inline constexpr uint32_t kRegistersPerBlock = 65536;
inline constexpr uint32_t kAllocationAlignment = 256;
inline constexpr uint32_t kMaxPitch = 0x7fffffff;

class Device {
 public:
  Device(CUdevice ordinal, std::unique_ptr<runtime::Device> native);

  CUdevice ordinal() const { return ordinal_; }
  runtime::Device& native() const { return *native_; }
  const runtime::DeviceInfo& info() const { return native_->info(); }

  uint32_t maxThreadsPerBlock() const;
  uint32_t sharedBytesPerBlock() const;     // What a kernel gets without asking for more.
  uint32_t maxSharedBytesPerBlock() const;  // What the hardware lacks of it overflows to global memory.
  int attribute(CUdevice_attribute which) const;

  Suballocator& allocator(runtime::MemoryKind kind) { return allocators_.at(kind); }

  // Peer access. Once it reaches another device's allocations, it always does.
  bool canReach(const Device& peer) const { return &peer != this && native_->canReach(*peer.native_); }
  void reach(Device& peer);
  bool reaches(const Device& peer) const;

  // Idle queues are kept for later streams: destroying one of HIP's can wait behind another's kernel.
  NumberedQueue takeQueue(int priority);
  void returnQueue(NumberedQueue queue);

  // Copies at once, outside every stream.
  void copyNow(Address to, Address from, uint64_t bytes);
  void zeroNow(Address to, uint64_t bytes);
  // A timed event that has just finished.
  std::shared_ptr<runtime::Event> recordNow();

  // `handle` is fresh if null.
  std::shared_ptr<Context> openContext(unsigned flags, CUcontext handle = nullptr);
  std::vector<std::shared_ptr<Context>> contexts();
  // Until all work that was queued on the device, or on one that reaches it, has finished, well or badly.
  void waitForAllWork();

  // The primary context keeps its handle, though each activation is a new Context.
  CUcontext primaryHandle() const { return primaryHandle_; }
  void retainPrimary();
  void releasePrimary();
  void resetPrimary();
  void setPrimaryFlags(unsigned flags);
  unsigned primaryFlags();

  std::atomic<uint64_t> bytesInUse = 0, bytesStaged = 0;

 private:
  void waitForPrimary();
  void closePrimary();
  template <class Work>
  void runNow(Work work);

  const CUdevice ordinal_;
  const std::unique_ptr<runtime::Device> native_;

  std::map<runtime::MemoryKind, Suballocator> allocators_;

  std::mutex spareQueuesMutex_;
  std::vector<std::unique_ptr<runtime::Queue>> spareSideQueues_;                     // For runNow.
  std::map<std::pair<int, uint64_t>, std::unique_ptr<runtime::Queue>> spareQueues_;  // By priority and number.
  uint64_t queuesCreated_ = 0;

  mutable std::mutex reachedMutex_;
  std::vector<const Device*> reached_;

  std::mutex contextsMutex_;
  std::vector<std::weak_ptr<Context>> contexts_;

  const CUcontext primaryHandle_;
  std::mutex primaryMutex_;
  unsigned primaryUsers_ = 0;
  unsigned primaryFlags_ = 0;
};

// The device that a location names. It refuses the other kinds of location.
Device& findDevice(const CUmemLocation& location);

}  // namespace ferry::driver
