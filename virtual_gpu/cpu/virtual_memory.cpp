// Reserved addresses, physical memory, and the mappings between them.
#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/cpu/address_space.h"
#include "virtual_gpu/cpu/engine.h"

struct _ze_physical_mem_handle_t {
  char* pages = nullptr;  // A shared mapping, which the others are views of. A file in memory would cost a descriptor.
  size_t bytes = 0;
  bool isExportable = false;
  ferry::Descriptor imported;
  int exported = -1;
  unsigned mappings = 0;
};

namespace virtual_cpu {
namespace {

size_t pageBytesFor(size_t bytes) { return bytes < kLargePageBytes ? kSmallPageBytes : kLargePageBytes; }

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
  const auto* import =
      findExtension<ze_external_memory_import_fd_t>(description->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
  require(!import || virtual_gpu::sizeOfFile(import->fd) == bytes, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  std::scoped_lock lock(space().mutex);
  space().charge(bytes, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  void* pages = import ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, import->fd, 0)
                       : mmap(nullptr, bytes, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    space().usedBytes -= bytes;
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  }
  const bool isExportable = findExtension<void>(description->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
  *physical = new _ze_physical_mem_handle_t{static_cast<char*>(pages), bytes, isExportable,
                                            ferry::Descriptor(import ? import->fd : -1)};
}

// zePhysicalMemGetProperties and its structure, of API 1.15.
struct PhysicalProperties {
  ze_structure_type_t stype;
  void* pNext;
  uint64_t id, size;
};

// As with Intel's GPU driver, a descriptor is the caller's to close, and a second export gives the same number.
void describePhysical(ze_context_handle_t, ze_physical_mem_handle_t physical, PhysicalProperties* properties) {
  properties->id = numberOf(physical);
  properties->size = physical->bytes;
  auto* wanted =
      findExtension<ze_external_memory_export_fd_t>(properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
  if (!wanted) return;
  require(physical->isExportable, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (physical->exported < 0) physical->exported = exportPages(physical->pages, physical->bytes).release();
  wanted->fd = physical->exported;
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

}  // namespace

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
  using Describe = ze_result_t (*)(ze_context_handle_t, ze_physical_mem_handle_t, PhysicalProperties*);
  if (version >= ZE_MAKE_VERSION(1, 15)) *reinterpret_cast<Describe*>(&table + 1) = entry<describePhysical>;
}

}  // namespace virtual_cpu
