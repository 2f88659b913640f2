// The device's record of its memory, for memory.cpp and virtual_memory.cpp.
#pragma once

#include <map>
#include <mutex>

#include "support/descriptor.h"
#include "virtual_gpu/cpu/device.h"
#include "virtual_gpu/cpu/memory.h"

namespace virtual_cpu {

inline constexpr size_t kHostPageBytes = 4 << 10;
inline constexpr size_t kSmallPageBytes = 64 << 10;
inline constexpr size_t kLargePageBytes = 2 << 20;

struct Region {
  size_t bytes = 0;
  ze_kernel_indirect_access_flags_t kind = 0;
  ze_physical_mem_handle_t physical = nullptr;  // Of a mapping.
  ferry::Descriptor file{-1};                   // Of an allocation that has been exported.
  bool isImported = false;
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

AddressSpace& space();

inline uintptr_t numberOf(const void* address) { return reinterpret_cast<uintptr_t>(address); }
inline size_t roundUp(size_t value, size_t powerOfTwo) { return (value + powerOfTwo - 1) & ~(powerOfTwo - 1); }

// The first region that overlaps a range, if any.
Regions::value_type* overlapping(Regions& regions, uintptr_t start, size_t bytes);
bool holds(const Regions::value_type* region, uintptr_t start, size_t bytes);
// Adjacent mappings make one range.
bool isMapped(uintptr_t start, size_t bytes);
void requireUnused(const Region& region);

// Null if the system has no room.
void* mapAligned(const void* hint, size_t bytes, size_t alignment, int protection);
// Puts pages in a file, for another process. It waits for the commands that are running, so hold no lock.
ferry::Descriptor exportPages(const void* start, size_t bytes);

// The extension of this type in a chain, or null.
template <class Extension>
Extension* findExtension(const void* chain, ze_structure_type_t type) {
  auto* link = static_cast<const ze_base_desc_t*>(chain);
  while (link && link->stype != type) link = static_cast<const ze_base_desc_t*>(link->pNext);
  return reinterpret_cast<Extension*>(const_cast<ze_base_desc_t*>(link));
}

}  // namespace virtual_cpu
