// A device's memory. hipFree and hipHostFree first wait for every stream, which the caller must be spared: a kernel may
// be waiting for it. So freed memory is kept for later allocations, and goes back to HIP when the device is idle.
#pragma once

#include <map>
#include <mutex>

#include "runtime/device.h"

namespace ferry::runtime::hip {

class Memory {
 public:
  Memory(int ordinal, uint64_t deviceBytes) : ordinal_(ordinal), mostKeptBytes_(deviceBytes / 4) {}
  Memory(const Memory&) = delete;
  ~Memory();

  Address allocate(MemoryKind kind, uint64_t bytes);
  void free(MemoryKind kind, Address address);
  void releaseIfIdle();
  // Of the device's own memory, counting what is kept. Nothing once HIP has stopped.
  std::optional<uint64_t> freeBytes();

 private:
  Address reuse(MemoryKind kind, uint64_t bytes);
  Address allocateNew(MemoryKind kind, uint64_t bytes);
  uint64_t keptBytes();

  const int ordinal_;
  const uint64_t mostKeptBytes_;  // Beyond this, freeing takes the risk of waiting.
  std::mutex mutex_;
  std::map<Address, uint64_t> sizes_;  // Of all that HIP has given.
  std::multimap<std::pair<MemoryKind, uint64_t>, Address> kept_;
  uint64_t keptBytes_ = 0;
};

}  // namespace ferry::runtime::hip
