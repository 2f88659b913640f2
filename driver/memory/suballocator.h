// Carves small allocations from large ones, by best fit with coalescing. A runtime's own allocation costs a mapping in
// the process, of which Linux allows 65,530, and freeing one may have to wait until the device is idle.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "runtime/device.h"

namespace ferry::driver {

class Suballocator {
 public:
  Suballocator(runtime::Device& device, runtime::MemoryKind kind) : device_(device), kind_(kind) {}
  Suballocator(const Suballocator&) = delete;
  ~Suballocator();

  // A large allocation comes straight from the runtime. `bytes` is not 0.
  runtime::Address allocate(uint64_t bytes);
  void free(runtime::Address start, uint64_t bytes);
  // Of the runtime's allocation in which one of these lies.
  runtime::Address nativeStartOf(runtime::Address start);
  // One empty chunk is kept for the next allocation. This returns it to the runtime; false if there was none.
  bool trim();

 private:
  using Gaps = std::map<runtime::Address, uint64_t>;

  void addGap(runtime::Address start, uint64_t bytes);
  void removeGap(Gaps::iterator gap);
  // Forgets an empty chunk and gives its address, or 0 unless there are more than `kept`.
  runtime::Address takeEmptyChunk(size_t kept);

  runtime::Device& device_;
  const runtime::MemoryKind kind_;
  std::mutex mutex_;
  std::set<runtime::Address> chunks_;
  Gaps gaps_;  // No gap spans two chunks.
  std::set<std::pair<uint64_t, runtime::Address>> gapsBySize_;
};

}  // namespace ferry::driver
