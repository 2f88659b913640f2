// Contexts and allocations, and those that other processes open.
#include <bit>

#include "virtual_gpu/common/shared_pages.h"
#include "virtual_gpu/cpu/address_space.h"

struct _ze_context_handle_t {};

namespace virtual_cpu {
namespace {

void* allocate(ze_kernel_indirect_access_flags_t kind, const void* extensions, size_t bytes, size_t alignment) {
  const bool isRelaxed = findExtension<void>(extensions, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  require(bytes && (bytes <= limits().allocationBytes || isRelaxed), ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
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

// It needs the lock.
Regions::iterator allocationAt(const void* start, bool isImported) {
  auto found = space().allocations.find(numberOf(start));
  require(found != space().allocations.end() && found->second.isImported == isImported,
          ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return found;
}

template <bool isImported>
void freeMemory(ze_context_handle_t, const void* start) {
  std::scoped_lock lock(space().mutex);
  auto found = allocationAt(start, isImported);
  requireUnused(found->second);
  munmap(const_cast<void*>(start), found->second.bytes);
  space().usedBytes -= found->second.bytes;
  --space().countOfKind[found->second.kind];
  space().allocations.erase(found);
}

// A handle starts with a descriptor, as those of Intel's GPU driver do. The application passes that to the other
// process, and puts its number there in its place.
void getIpcHandle(ze_context_handle_t, const void* start, ze_ipc_mem_handle_t* handle) {
  static std::mutex exporting;
  std::scoped_lock once(exporting);
  std::unique_lock lock(space().mutex);
  Region& region = allocationAt(start, false)->second;
  lock.unlock();
  if (!region.file) region.file = exportPages(start, roundUp(region.bytes, kHostPageBytes));
  const int number = region.file.get();
  *handle = {};
  std::memcpy(handle->data, &number, sizeof number);
}

void openIpcHandle(ze_context_handle_t, ze_device_handle_t, ze_ipc_mem_handle_t handle, ze_ipc_memory_flags_t,
                   void** start) {
  int file = -1;
  std::memcpy(&file, handle.data, sizeof file);
  const size_t bytes = virtual_gpu::sizeOfFile(file);
  require(bytes, ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *start = allocate(ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, nullptr, bytes, 0);
  virtual_gpu::mapFileAt(*start, bytes, file);
  std::scoped_lock lock(space().mutex);
  allocationAt(*start, false)->second.isImported = true;
}

void makeResident(ze_context_handle_t, ze_device_handle_t, void* start, size_t bytes) {
  require(useMemory(start, bytes) != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

void createContext(ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
  *context = new _ze_context_handle_t;
}

void destroyContext(ze_context_handle_t context) { delete context; }

}  // namespace

VIRTUAL_CPU_TABLE(Context, context) {
  table.pfnCreate = entry<createContext>;
  table.pfnDestroy = entry<destroyContext>;
  table.pfnMakeMemoryResident = entry<makeResident>;
}

VIRTUAL_CPU_TABLE(Mem, mem) {
  table.pfnAllocDevice = entry<allocateDevice>;
  table.pfnAllocHost = entry<allocateHost>;
  table.pfnAllocShared = entry<allocateShared>;
  table.pfnFree = entry<freeMemory<false>>;
  table.pfnGetIpcHandle = entry<getIpcHandle>;
  table.pfnOpenIpcHandle = entry<openIpcHandle>;
  table.pfnCloseIpcHandle = entry<freeMemory<true>>;
}

}  // namespace virtual_cpu
