// A device's memory. hipFree and hipHostFree first wait for every stream, which the caller must be spared: a kernel may
// be waiting for it. So memory that is freed while a stream is busy goes back to HIP later.
#pragma once

#include <mutex>

#include "runtime/device.h"

namespace ferry::runtime::hip {

class Memory {
 public:
  explicit Memory(int ordinal) : ordinal_(ordinal) {}
  Memory(const Memory&) = delete;
  ~Memory();

  Address allocate(MemoryKind kind, uint64_t bytes);
  void free(MemoryKind kind, Address address);

 private:
  Address allocateNow(MemoryKind kind, uint64_t bytes) const;
  bool hasDeferred();
  void freeDeferredIfIdle();

  const int ordinal_;
  std::mutex mutex_;
  std::vector<std::pair<MemoryKind, Address>> deferred_;
};

}  // namespace ferry::runtime::hip
