#pragma once

#include <map>
#include <mutex>

#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

// Keeps one device's allocations resident on the devices that reach it. The driver maps a peer's memory for a kernel
// that takes it as an argument, but Ferry's kernels find their pointers in a block of bytes.
class Peers {
 public:
  explicit Peers(ze_context_handle_t context) : context_(context) {}

  void addPeer(ze_device_handle_t peer) {
    std::scoped_lock lock(mutex_);
    for (auto [start, bytes] : allocations_) ZE_CALL(zeContextMakeMemoryResident, context_, peer, start, bytes);
    peers_.push_back(peer);
  }

  void addAllocation(void* start, uint64_t bytes) {
    std::scoped_lock lock(mutex_);
    for (ze_device_handle_t peer : peers_) ZE_CALL(zeContextMakeMemoryResident, context_, peer, start, bytes);
    allocations_[start] = bytes;
  }

  void removeAllocation(void* start) {
    std::scoped_lock lock(mutex_);
    allocations_.erase(start);
  }

 private:
  const ze_context_handle_t context_;
  std::mutex mutex_;
  std::vector<ze_device_handle_t> peers_;
  std::map<void*, uint64_t> allocations_;
};

}  // namespace ferry::runtime::level_zero
