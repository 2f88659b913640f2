#include "virtual_gpu/cpu/address_space.h"

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/cpu/engine.h"

namespace virtual_cpu {

AddressSpace& space() {
  static AddressSpace& instance = *new AddressSpace;
  return instance;
}

Regions::value_type* overlapping(Regions& regions, uintptr_t start, size_t bytes) {
  auto next = regions.upper_bound(start);
  if (next != regions.begin() && start - std::prev(next)->first < std::prev(next)->second.bytes) --next;
  return next != regions.end() && (next->first <= start || next->first - start < bytes) ? &*next : nullptr;
}

bool holds(const Regions::value_type* region, uintptr_t start, size_t bytes) {
  return region && region->first <= start && bytes <= region->first + region->second.bytes - start;
}

bool isMapped(uintptr_t start, size_t bytes) {
  for (uintptr_t at = start; at - start < bytes;) {
    auto* mapping = overlapping(space().mappings, at, 1);
    if (!mapping) return false;
    at = mapping->first + mapping->second.bytes;
  }
  return true;
}

void requireUnused(const Region& region) {
  if (region.use.use_count() == 1) return;
  std::scoped_lock lock(engine().mutex);
  engine().violate("memory was released before a command that uses it had finished");
}

void* mapAligned(const void* hint, size_t bytes, size_t alignment, int protection) {
  size_t slack = alignment - kHostPageBytes;
  auto tryMap = [&](const void* at, size_t size, int flags) {
    return mmap(const_cast<void*>(at), size, protection, flags | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  };
  if (hint && numberOf(hint) % alignment == 0) {
    if (void* start = tryMap(hint, bytes, MAP_FIXED_NOREPLACE); start != MAP_FAILED) return start;
  }
  void* whole = bytes + slack < bytes ? MAP_FAILED : tryMap(nullptr, bytes + slack, 0);
  if (whole == MAP_FAILED) return nullptr;
  size_t before = roundUp(numberOf(whole), alignment) - numberOf(whole);
  char* start = static_cast<char*>(whole) + before;
  if (before) munmap(whole, before);
  if (slack > before) munmap(start + bytes, slack - before);
  return start;
}

ferry::Descriptor exportPages(const void* start, size_t bytes) {
  std::unique_lock lock(engine().mutex);
  engine().requireAlive();  // A command that has faulted never ends.
  lock.unlock();
  return virtual_gpu::moveToFile(start, bytes);
}

MemoryUse useMemory(const void* start, size_t bytes) {
  uintptr_t at = numberOf(start);
  std::scoped_lock lock(space().mutex);
  if (auto* allocation = overlapping(space().allocations, at, bytes)) {
    if (holds(allocation, at, bytes)) return allocation->second.use;
    refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a command's range crosses the end of an allocation");
  }
  if (!overlapping(space().reservations, at, bytes)) return nullptr;
  if (!isMapped(at, bytes)) refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a command's range is not all mapped");
  return overlapping(space().mappings, at, bytes)->second.use;
}

ze_kernel_indirect_access_flags_t allocatedKinds() {
  std::scoped_lock lock(space().mutex);
  ze_kernel_indirect_access_flags_t kinds = 0;
  for (auto [kind, count] : space().countOfKind) kinds |= count ? kind : 0;
  return kinds;
}

}  // namespace virtual_cpu
