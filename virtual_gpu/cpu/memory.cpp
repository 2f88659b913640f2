#include "virtual_gpu/cpu/memory.h"

#include <sys/mman.h>

#include <bit>
#include <map>

#include "virtual_gpu/cpu/device.h"
#include "virtual_gpu/cpu/engine.h"

struct _ze_context_handle_t {};

struct _ze_physical_mem_handle_t {
  char* pages = nullptr;  // A shared mapping that is never touched. A file in memory would cost a descriptor.
  size_t bytes = 0;
  unsigned mappings = 0;
};

namespace virtual_cpu {
namespace {

constexpr size_t kHostPageBytes = 4 << 10;
constexpr size_t kSmallPageBytes = 64 << 10;
constexpr size_t kLargePageBytes = 2 << 20;

struct Region {
  size_t bytes = 0;
  ze_kernel_indirect_access_flags_t kind = 0;
  ze_physical_mem_handle_t physical = nullptr;  // Of a mapping.
  MemoryUse use = std::make_shared<char>();
};

// By start address.
using Regions = std::map<uintptr_t, Region>;

struct AddressSpace {
  std::mutex mutex;
  Regions allocations, reservations, mappings;
  uint64_t usedBytes = 0;
  std::map<ze_kernel_indirect_access_flags_t, size_t> countOfKind;

  void charge(size_t bytes, ze_result_t otherwise) {
    require(bytes <= limits().memoryBytes - usedBytes, otherwise);
    usedBytes += bytes;
  }
};

AddressSpace& space() {
  static AddressSpace& instance = *new AddressSpace;
  return instance;
}

uintptr_t numberOf(const void* address) { return reinterpret_cast<uintptr_t>(address); }
size_t roundUp(size_t value, size_t powerOfTwo) { return (value + powerOfTwo - 1) & ~(powerOfTwo - 1); }
size_t pageBytesFor(size_t bytes) { return bytes < kLargePageBytes ? kSmallPageBytes : kLargePageBytes; }

// The first region that overlaps a range, if any.
Regions::value_type* overlapping(Regions& regions, uintptr_t start, size_t bytes) {
  auto next = regions.upper_bound(start);
  if (next != regions.begin() && start - std::prev(next)->first < std::prev(next)->second.bytes) --next;
  return next != regions.end() && (next->first <= start || next->first - start < bytes) ? &*next : nullptr;
}

bool holds(const Regions::value_type* region, uintptr_t start, size_t bytes) {
  return region && region->first <= start && bytes <= region->first + region->second.bytes - start;
}

// Adjacent mappings make one range.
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

bool asksForRelaxedLimits(const void* chain) {
  for (auto* link = static_cast<const ze_base_desc_t*>(chain); link;
       link = static_cast<const ze_base_desc_t*>(link->pNext)) {
    if (link->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC) return true;
  }
  return false;
}

void* allocate(ze_kernel_indirect_access_flags_t kind, const void* extensions, size_t bytes, size_t alignment) {
  require(bytes && (bytes <= limits().allocationBytes || asksForRelaxedLimits(extensions)),
          ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  require(!alignment || std::has_single_bit(alignment), ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  ze_result_t exhausted = kind == ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                                                      : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  std::scoped_lock lock(space().mutex);
  space().charge(bytes, exhausted);
  bool large = bytes >= kLargePageBytes;
  void* start = mapAligned(nullptr, roundUp(bytes, kHostPageBytes),
                           std::max(alignment, large ? kLargePageBytes : kHostPageBytes), PROT_READ | PROT_WRITE);
  if (!start) space().usedBytes -= bytes;
  require(start, exhausted);
  if (large) madvise(start, bytes, MADV_HUGEPAGE);
  space().allocations[numberOf(start)] = {bytes, kind};
  ++space().countOfKind[kind];
  return start;
}

void allocateDevice(ze_context_handle_t, const ze_device_mem_alloc_desc_t* device, size_t bytes, size_t alignment,
                    ze_device_handle_t, void** start) {
  *start = allocate(ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, device->pNext, bytes, alignment);
}

void allocateHost(ze_context_handle_t, const ze_host_mem_alloc_desc_t* host, size_t bytes, size_t alignment,
                  void** start) {
  *start = allocate(ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, host->pNext, bytes, alignment);
}

void allocateShared(ze_context_handle_t, const ze_device_mem_alloc_desc_t* device, const ze_host_mem_alloc_desc_t*,
                    size_t bytes, size_t alignment, ze_device_handle_t, void** start) {
  *start = allocate(ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED, device->pNext, bytes, alignment);
}

void freeMemory(ze_context_handle_t, void* start) {
  std::scoped_lock lock(space().mutex);
  auto found = space().allocations.find(numberOf(start));
  require(found != space().allocations.end(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  requireUnused(found->second);
  munmap(start, found->second.bytes);
  space().usedBytes -= found->second.bytes;
  --space().countOfKind[found->second.kind];
  space().allocations.erase(found);
}

void makeResident(ze_context_handle_t, ze_device_handle_t, void* start, size_t bytes) {
  require(useMemory(start, bytes) != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

void requireWholePages(const void* start, size_t bytes) {
  require(bytes, ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  require(bytes % pageBytesFor(bytes) == 0 && numberOf(start) % kSmallPageBytes == 0,
          ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
}

int protectionFor(ze_memory_access_attribute_t access) {
  return access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE  ? PROT_READ | PROT_WRITE
         : access == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? PROT_READ
                                                         : PROT_NONE;
}

void queryPageSize(ze_context_handle_t, ze_device_handle_t, size_t bytes, size_t* pageBytes) {
  require(bytes, ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  *pageBytes = pageBytesFor(bytes);
}

void reserve(ze_context_handle_t, const void* hint, size_t bytes, void** start) {
  requireWholePages(nullptr, bytes);
  *start = mapAligned(hint, bytes, pageBytesFor(bytes), PROT_NONE);
  require(*start, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  std::scoped_lock lock(space().mutex);
  space().reservations[numberOf(*start)] = {bytes};
}

void releaseReservation(ze_context_handle_t, const void* start, size_t bytes) {
  std::scoped_lock lock(space().mutex);
  auto found = space().reservations.find(numberOf(start));
  require(found != space().reservations.end() && found->second.bytes == bytes &&
              !overlapping(space().mappings, numberOf(start), bytes),
          ZE_RESULT_ERROR_INVALID_ARGUMENT);
  munmap(const_cast<void*>(start), bytes);
  space().reservations.erase(found);
}

void mapPages(ze_context_handle_t, const void* start, size_t bytes, ze_physical_mem_handle_t physical, size_t offset,
              ze_memory_access_attribute_t access) {
  requireWholePages(start, bytes);
  uintptr_t at = numberOf(start);
  std::scoped_lock lock(space().mutex);
  require(holds(overlapping(space().reservations, at, bytes), at, bytes) && !overlapping(space().mappings, at, bytes) &&
              offset <= physical->bytes && bytes <= physical->bytes - offset,
          ZE_RESULT_ERROR_INVALID_ARGUMENT);
  // With an old size of 0, mremap makes a second view of shared pages.
  void* view = mremap(physical->pages + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start);
  require(view != MAP_FAILED && !mprotect(view, bytes, protectionFor(access)), ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  space().mappings[at] = {bytes, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, physical};
  ++physical->mappings;
}

// One whole mapping at a time, which is all that Intel's GPU drivers of every age accept.
void unmapPages(ze_context_handle_t, const void* start, size_t bytes) {
  std::scoped_lock lock(space().mutex);
  auto found = space().mappings.find(numberOf(start));
  require(found != space().mappings.end() && found->second.bytes == bytes, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  requireUnused(found->second);
  mmap(const_cast<void*>(start), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  --found->second.physical->mappings;
  space().mappings.erase(found);
}

void setPageAccess(ze_context_handle_t, const void* start, size_t bytes, ze_memory_access_attribute_t access) {
  requireWholePages(start, bytes);
  std::scoped_lock lock(space().mutex);
  require(isMapped(numberOf(start), bytes) && !mprotect(const_cast<void*>(start), bytes, protectionFor(access)),
          ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

void createPhysical(ze_context_handle_t, ze_device_handle_t, ze_physical_mem_desc_t* description,
                    ze_physical_mem_handle_t* physical) {
  size_t bytes = description->size;
  requireWholePages(nullptr, bytes);
  std::scoped_lock lock(space().mutex);
  space().charge(bytes, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  void* pages = mmap(nullptr, bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    space().usedBytes -= bytes;
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  }
  *physical = new _ze_physical_mem_handle_t{static_cast<char*>(pages), bytes};
}

void destroyPhysical(ze_context_handle_t, ze_physical_mem_handle_t physical) {
  std::scoped_lock lock(space().mutex);
  if (physical->mappings) {
    std::scoped_lock engineLock(engine().mutex);
    engine().violate("physical memory was destroyed while it was mapped");
  }
  space().usedBytes -= physical->bytes;
  munmap(physical->pages, physical->bytes);
  delete physical;
}

void createContext(ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
  *context = new _ze_context_handle_t;
}

void destroyContext(ze_context_handle_t context) { delete context; }

}  // namespace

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

VIRTUAL_CPU_TABLE(Context, context) {
  table.pfnCreate = entry<createContext>;
  table.pfnDestroy = entry<destroyContext>;
  table.pfnMakeMemoryResident = entry<makeResident>;
}

VIRTUAL_CPU_TABLE(Mem, mem) {
  table.pfnAllocDevice = entry<allocateDevice>;
  table.pfnAllocHost = entry<allocateHost>;
  table.pfnAllocShared = entry<allocateShared>;
  table.pfnFree = entry<freeMemory>;
}

VIRTUAL_CPU_TABLE(VirtualMem, virtual_mem) {
  table.pfnQueryPageSize = entry<queryPageSize>;
  table.pfnReserve = entry<reserve>;
  table.pfnFree = entry<releaseReservation>;
  table.pfnMap = entry<mapPages>;
  table.pfnUnmap = entry<unmapPages>;
  table.pfnSetAccessAttribute = entry<setPageAccess>;
}

VIRTUAL_CPU_TABLE(PhysicalMem, physical_mem) {
  table.pfnCreate = entry<createPhysical>;
  table.pfnDestroy = entry<destroyPhysical>;
}

}  // namespace virtual_cpu
