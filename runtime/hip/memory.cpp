#include "runtime/hip/memory.h"

#include <utility>

#include "runtime/hip/shutdown.h"
#include "runtime/shared_parts.h"
#include "support/error.h"
#include "support/loader.h"
#include "support/log.h"

namespace ferry::runtime::hip {

Memory::~Memory() {
  try {
    releaseIfIdle();
  } catch (const Error& error) {
    log(LogLevel::Info, error.what());
  }
}

Address Memory::allocate(MemoryKind kind, uint64_t bytes) {
  if (Address kept = reuse(kind, bytes)) return kept;
  try {
    return allocateNew(kind, bytes);
  } catch (const Error& error) {
    if (error.failure() != Failure::OutOfMemory || !keptBytes()) throw;
  }
  waitUntil([] { return stopped() || allStreamsAreIdle(); });
  releaseIfIdle();
  return allocateNew(kind, bytes);
}

void Memory::free(MemoryKind kind, Address address) {
  std::unique_lock lock(mutex_);
  const uint64_t bytes = sizes_.at(address);
  kept_.emplace(std::pair(kind, bytes), address);
  const bool isTooMuch = (keptBytes_ += bytes) > mostKeptBytes_;
  lock.unlock();
  if (isTooMuch) releaseIfIdle();
}

// The smallest that fits, if that wastes an eighth at most.
Address Memory::reuse(MemoryKind kind, uint64_t bytes) {
  std::lock_guard lock(mutex_);
  auto best = kept_.lower_bound({kind, bytes});
  if (best == kept_.end() || best->first.first != kind || best->first.second - bytes > bytes / 8) return 0;
  keptBytes_ -= best->first.second;
  return kept_.extract(best).mapped();
}

Address Memory::allocateNew(MemoryKind kind, uint64_t bytes) {
  OnDevice current(ordinal_);
  void* start = nullptr;
  switch (kind) {
    case MemoryKind::Device: HIP_CALL(hipMalloc, &start, bytes); break;
    case MemoryKind::Uncached:  // Coherent memory is not cached.
    case MemoryKind::Host: HIP_CALL(hipHostMalloc, &start, bytes, kHostPortable | kHostMapped | kHostCoherent); break;
    case MemoryKind::Managed: HIP_CALL(hipMallocManaged, &start, bytes, kAttachGlobal); break;
  }
  std::lock_guard lock(mutex_);
  sizes_[addressOf(start)] = bytes;
  return addressOf(start);
}

std::optional<uint64_t> Memory::freeBytes() {
  if (stopped()) return std::nullopt;
  OnDevice current(ordinal_);
  size_t available = 0, total = 0;
  HIP_CALL(hipMemGetInfo, &available, &total);
  std::lock_guard lock(mutex_);
  for (const auto& [key, address] : kept_) available += key.first == MemoryKind::Device ? key.second : 0;
  return available;
}

uint64_t Memory::keptBytes() {
  std::lock_guard lock(mutex_);
  return keptBytes_;
}

void Memory::releaseIfIdle() {
  if (stopped() || !keptBytes() || !allStreamsAreIdle()) return;
  // In HIP 6, hipFree waits for a thread of HIP's own, whose first task needs the lock that dlopen holds.
  if (isCalledByLoader()) return;
  std::unique_lock lock(mutex_);
  const auto due = std::exchange(kept_, {});
  for (const auto& [key, address] : due) sizes_.erase(address);
  keptBytes_ = 0;
  lock.unlock();
  OnDevice current(ordinal_);
  for (const auto& [key, address] : due) {
    const MemoryKind kind = key.first;
    if (kind == MemoryKind::Host || kind == MemoryKind::Uncached) {
      HIP_CALL(hipHostFree, pointer(address));
    } else {
      HIP_CALL(hipFree, pointer(address));
    }
  }
}

}  // namespace ferry::runtime::hip
