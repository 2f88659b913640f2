#include "runtime/hip/memory.h"

#include <utility>

#include "runtime/hip/shutdown.h"
#include "runtime/shared_parts.h"
#include "support/error.h"
#include "support/log.h"

namespace ferry::runtime::hip {

Memory::~Memory() {
  try {
    freeDeferredIfIdle();
  } catch (const Error& error) {
    log(LogLevel::Info, error.what());
  }
}

Address Memory::allocate(MemoryKind kind, uint64_t bytes) {
  freeDeferredIfIdle();
  try {
    return allocateNow(kind, bytes);
  } catch (const Error& error) {
    if (error.failure() != Failure::OutOfMemory || !hasDeferred()) throw;
  }
  waitUntil([] { return stopped() || allStreamsAreIdle(); });
  freeDeferredIfIdle();
  return allocateNow(kind, bytes);
}

void Memory::free(MemoryKind kind, Address address) {
  std::unique_lock lock(mutex_);
  deferred_.emplace_back(kind, address);
  lock.unlock();
  freeDeferredIfIdle();
}

Address Memory::allocateNow(MemoryKind kind, uint64_t bytes) const {
  OnDevice current(ordinal_);
  void* start = nullptr;
  switch (kind) {
    case MemoryKind::Device: HIP_CALL(hipMalloc, &start, bytes); break;
    case MemoryKind::Uncached:  // Coherent memory is not cached.
    case MemoryKind::Host: HIP_CALL(hipHostMalloc, &start, bytes, kHostPortable | kHostMapped | kHostCoherent); break;
    case MemoryKind::Managed: HIP_CALL(hipMallocManaged, &start, bytes, kAttachGlobal); break;
  }
  return addressOf(start);
}

bool Memory::hasDeferred() {
  std::lock_guard lock(mutex_);
  return !deferred_.empty();
}

void Memory::freeDeferredIfIdle() {
  if (stopped() || !hasDeferred() || !allStreamsAreIdle()) return;
  std::unique_lock lock(mutex_);
  auto due = std::exchange(deferred_, {});
  lock.unlock();
  OnDevice current(ordinal_);
  for (auto [kind, address] : due) {
    if (kind == MemoryKind::Host || kind == MemoryKind::Uncached) {
      HIP_CALL(hipHostFree, pointer(address));
    } else {
      HIP_CALL(hipFree, pointer(address));
    }
  }
}

}  // namespace ferry::runtime::hip
