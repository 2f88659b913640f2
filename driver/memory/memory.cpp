#include "driver/memory/memory.h"

#include <mutex>

#include "driver/core/context.h"
#include "driver/memory/pool.h"
#include "driver/stream/stream.h"
#include "support/log.h"

namespace ferry::driver {
namespace {

// False if there was none.
bool releaseSpareMemory(Device& device) {
  bool released = emptyPools(device);
  for (MemoryKind kind : {MemoryKind::Device, MemoryKind::Host, MemoryKind::Managed})
    released |= device.allocator(kind).trim();
  return released;
}

Address allocateNative(Device& device, MemoryKind kind, uint64_t bytes) {
  constexpr uint64_t kBeyondAnyMachine = uint64_t{1} << 47;
  uint64_t most = kind == MemoryKind::Device ? device.info().memoryBytes : kBeyondAnyMachine;
  if (bytes > most) fail(Failure::OutOfMemory, "{} bytes are more than {} has", bytes, device.info().name);
  try {
    return device.allocator(kind).allocate(bytes);
  } catch (const Error& error) {
    if (error.failure() != Failure::OutOfMemory || !releaseSpareMemory(device)) throw;
  }
  return device.allocator(kind).allocate(bytes);
}

}  // namespace

Buffer::Buffer(Device& device, MemoryKind kind, uint64_t bytes)
    : device(device), kind(kind), bytes(bytes), start(allocateNative(device, kind, bytes)) {
  if (kind == MemoryKind::Device) device.bytesInUse += bytes;
}

Buffer::~Buffer() {
  if (kind == MemoryKind::Device) device.bytesInUse -= bytes;
  quietly([&] { device.allocator(kind).free(start, bytes); });
}

void Allocation::free(Stream*) { refuse(CUDA_ERROR_INVALID_VALUE, "this call cannot free that kind of memory"); }

void PlainAllocation::free(Stream* stream) {
  if (!stream) device.waitForAllWork();
  require(memoryMap().erase(*this), "the memory is free already");
  if (stream) stream->context().keepUntil(stream->record(false), shared_from_this());
}

bool MemoryMap::tryInsert(std::shared_ptr<Allocation> allocation) {
  std::unique_lock lock(mutex_);
  if (overlapsLocked(allocation->start, allocation->bytes)) return false;
  Address start = allocation->start;
  byStart_.emplace(start, std::move(allocation));
  return true;
}

void MemoryMap::insert(std::shared_ptr<Allocation> allocation) {
  // The program may have unmapped memory that is still registered, and the system may have given it out again.
  require(tryInsert(std::move(allocation)), "new memory overlaps a registered range", CUDA_ERROR_ALREADY_MAPPED);
}

bool MemoryMap::erase(const Allocation& allocation) {
  std::shared_ptr<Allocation> erased;  // Is destroyed after the lock is released.
  std::unique_lock lock(mutex_);
  auto found = byStart_.find(allocation.start);
  if (found == byStart_.end() || found->second.get() != &allocation) return false;
  erased = std::move(found->second);
  ++removals_;
  byStart_.erase(found);
  return true;
}

void MemoryMap::eraseIf(const std::function<bool(const Allocation&)>& doomed) {
  std::vector<std::shared_ptr<Allocation>> erased;
  std::unique_lock lock(mutex_);
  for (const auto& [start, allocation] : byStart_) {
    if (doomed(*allocation)) erased.push_back(allocation);
  }
  removals_ += erased.size();
  for (const auto& allocation : erased) byStart_.erase(allocation->start);
}

std::shared_ptr<Allocation> MemoryMap::find(Address address) const {
  const CachedAllocation* cached = findCached(address);
  return cached ? cached->allocation.lock() : nullptr;
}

const CachedAllocation* MemoryMap::lookUp(Address address) const {
  std::shared_lock lock(mutex_);
  auto next = byStart_.upper_bound(address);
  if (next == byStart_.begin()) return nullptr;
  const auto& candidate = std::prev(next)->second;
  if (address >= candidate->end()) return nullptr;
  const Device* accessibleOn = candidate->reservationBytes ? nullptr : &candidate->device;
  return &thisThread().allocations.add(candidate->start, candidate->bytes,
                                       {candidate, removals_, candidate->end(), accessibleOn});
}

bool MemoryMap::overlaps(Address start, uint64_t bytes) const {
  std::shared_lock lock(mutex_);
  return overlapsLocked(start, bytes);
}

bool MemoryMap::overlapsLocked(Address start, uint64_t bytes) const {
  auto next = byStart_.lower_bound(start + bytes);
  return next != byStart_.begin() && std::prev(next)->second->end() > start;
}

std::shared_ptr<Allocation> allocationAt(Address start) {
  auto allocation = memoryMap().find(start);
  require(allocation && allocation->start == start, "no allocation starts at this address");
  return allocation;
}

OwnedMemory::OwnedMemory(Device& device, MemoryKind kind, uint64_t bytes, CUcontext context)
    : buffer_(device, kind, bytes), entry_(std::make_shared<Allocation>(buffer_, context)) {
  memoryMap().insert(entry_);
}

OwnedMemory::~OwnedMemory() { memoryMap().erase(*entry_); }

}  // namespace ferry::driver
