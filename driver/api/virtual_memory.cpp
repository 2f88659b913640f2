// The calls of virtual memory.
#include "driver/api/api.h"
#include "driver/core/context.h"
#include "driver/memory/mapping.h"
#include "driver/memory/sizes.h"
#include "driver/sharing/parcel.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

// Its lock also guards the counts in each Physical.
struct AddressSpace {
  std::mutex mutex;
  std::map<Address, std::weak_ptr<Reservation>> reservations;

  std::shared_ptr<Reservation> reservationOf(Address start, uint64_t bytes) const {
    auto next = reservations.upper_bound(start);
    auto found = next == reservations.begin() ? nullptr : std::prev(next)->second.lock();
    require(found && multiplyAdd(1, start, bytes) <= found->start + found->bytes, "the range is not reserved");
    return found;
  }
};

std::unique_lock<std::mutex> lockAddressSpace() { return std::unique_lock(immortal<AddressSpace>().mutex); }

std::shared_ptr<Mapping> mappingOf(Address address) {
  auto mapping = std::dynamic_pointer_cast<Mapping>(memoryMap().find(address));
  require(mapping != nullptr, "the address is not mapped");
  return mapping;
}

std::vector<std::shared_ptr<Mapping>> wholeMappingsIn(Address start, uint64_t bytes) {
  require(bytes, "the range is empty");
  std::vector<std::shared_ptr<Mapping>> mappings;
  for (Address next = start, end = multiplyAdd(1, start, bytes); next < end; next = mappings.back()->end()) {
    mappings.push_back(mappingOf(next));
    require(mappings.back()->start == next && mappings.back()->end() <= end, "the range cuts through a mapping");
  }
  return mappings;
}

std::shared_ptr<Physical> findPhysical(CUmemGenericAllocationHandle handle) {
  auto physical = find<Physical>(handle, CUDA_ERROR_INVALID_VALUE);
  require(physical->retains, "the handle has been released");
  return physical;
}

void requireSharing(const Device& device) {
  require(device.native().sharesPhysicalMemory(),
          "sharing this memory needs Intel's GPU driver of mid-2026, or HIP 6.3", CUDA_ERROR_NOT_SUPPORTED);
}

// Null for the host. Its NUMA node is a hint.
Device* userAt(const CUmemLocation& location) {
  const bool isHost = location.type == CU_MEM_LOCATION_TYPE_HOST || location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA;
  return isHost ? nullptr : &findDevice(location);
}

// CUDA's reservations and host memory belong to no device, but a runtime's do.
Device& likelyDevice() { return thisThread().contexts.empty() ? findDevice(0) : currentContextEvenIfFailed()->device; }

std::pair<Device&, MemoryKind> placeFor(const CUmemAllocationProp* properties) {
  require(required(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED, "the allocation type must be pinned");
  if (Device* device = userAt(properties->location)) return {*device, MemoryKind::Device};
  return {likelyDevice(), MemoryKind::Host};
}

}  // namespace

void api::memGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                      CUmemAllocationGranularity_flags which) {
  requireFlags(which, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  const auto [device, kind] = placeFor(properties);
  required(granularity) = granularityOf(device, kind);
}

void api::memAddressReserve(CUdeviceptr* start, size_t bytes, size_t alignment, CUdeviceptr hint,
                            unsigned long long flags) {
  CUdeviceptr& reserved = required(start);
  requireFlags(flags, 0);
  Device& device = likelyDevice();
  uint64_t granularity = granularityOf(device, MemoryKind::Host);
  require(bytes && bytes % granularity == 0 && hint % granularity == 0,
          "the size and the hint must be multiples of the granularity");
  require(std::popcount(alignment) <= 1, "the alignment must be a power of two");
  auto reservation = publish(std::make_shared<Reservation>(device, bytes, std::max(alignment, granularity), hint));
  auto lock = lockAddressSpace();
  immortal<AddressSpace>().reservations[reservation->start] = reservation;
  reserved = reservation->start;
}

void api::memAddressFree(CUdeviceptr start, size_t bytes) {
  auto lock = lockAddressSpace();
  auto reservation = immortal<AddressSpace>().reservationOf(start, bytes);
  require(reservation->bytes == bytes, "the range is only part of a reservation");
  require(!memoryMap().overlaps(start, bytes), "part of the range is still mapped");
  immortal<AddressSpace>().reservations.erase(start);
  withdraw(*reservation);
}

void api::memCreate(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                    unsigned long long flags) {
  CUmemGenericAllocationHandle& created = required(handle);
  requireFlags(flags, 0);
  const auto [device, kind] = placeFor(properties);
  require(bytes && bytes % granularityOf(device, kind) == 0, "the size must be a multiple of the granularity");
  require((properties->requestedHandleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 0 &&
              !properties->allocFlags.usage,
          "memory cannot have that kind of handle, be tiled or be used to decompress", CUDA_ERROR_NOT_SUPPORTED);
  CUmemAllocationProp granted = *properties;
  granted.allocFlags = {};  // Compression and remote access are wishes, which a program must read back.
  std::unique_ptr<runtime::PhysicalMemory> native;
  if (kind == MemoryKind::Device) {
    require(bytes <= device.info().memoryBytes, "the device has less memory than that", CUDA_ERROR_OUT_OF_MEMORY);
    // Allocators ask for a descriptor in case they will share the memory. If the device cannot, the export is refused.
    const bool isExportable = granted.requestedHandleTypes && device.native().sharesPhysicalMemory();
    native = device.native().createPhysicalMemory(bytes, isExportable);
  }
  created = publish(std::make_shared<Physical>(device, bytes, granted, std::move(native)))->handle();
}

void api::memExportToShareableHandle(void* output, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                                     unsigned long long flags) {
  int& file = required(static_cast<int*>(output));
  requireFlags(flags, 0);
  auto lock = lockAddressSpace();
  auto physical = findPhysical(handle);
  lock.unlock();
  require(type && type == physical->properties.requestedHandleTypes, "the memory was not made for such a handle");
  require(physical->native != nullptr, "the host's memory cannot be exported", CUDA_ERROR_NOT_SUPPORTED);
  requireSharing(physical->device);
  std::lock_guard exporting(physical->exporting);
  file = wrap({.ticket = Ticket::issue(Ticket::Kind::PhysicalMemory, physical->number()),
               .deviceUuid = physical->device.info().uuid,
               .bytes = physical->bytes,
               .memory = {.file = physical->native->file()}})
             .release();
}

void api::memImportFromShareableHandle(CUmemGenericAllocationHandle* output, void* file,
                                       CUmemAllocationHandleType type) {
  CUmemGenericAllocationHandle& handle = required(output);
  require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, "a shareable handle must be a file descriptor");
  ReceivedParcel parcel = unwrap(file, Ticket::Kind::PhysicalMemory);
  Device& device = deviceOf(parcel);
  requireSharing(device);
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE, device.ordinal()}};
  auto native = device.native().importPhysicalMemory(std::move(parcel.file), parcel.bytes);
  handle = publish(std::make_shared<Physical>(device, parcel.bytes, properties, std::move(native)))->handle();
}

void api::memRelease(CUmemGenericAllocationHandle handle) {
  auto lock = lockAddressSpace();
  auto physical = findPhysical(handle);
  --physical->retains;
  physical->withdrawIfUnused();
}

void api::memRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* address) {
  auto lock = lockAddressSpace();
  Physical& physical = *mappingOf(addressOf(address))->physical;
  required(handle) = physical.handle();
  ++physical.retains;
}

void api::memGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  auto lock = lockAddressSpace();
  required(properties) = findPhysical(handle)->properties;
}

void api::memMap(CUdeviceptr start, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                 unsigned long long flags) {
  requireFlags(flags, 0);
  auto lock = lockAddressSpace();
  auto physical = findPhysical(handle);
  uint64_t granularity = granularityOf(physical->device, physical->kind());
  require(bytes && bytes % granularity == 0 && start % granularity == 0,
          "the address and the size must be multiples of the granularity");
  require(!offset && bytes == physical->bytes, "only the whole of a handle's memory can be mapped",
          CUDA_ERROR_NOT_SUPPORTED);
  auto reservation = immortal<AddressSpace>().reservationOf(start, bytes);
  require(physical->hostPages || &reservation->device == &physical->device ||
              reservation->device.canReach(physical->device),
          "the range was reserved while a device that is no peer was current", CUDA_ERROR_NOT_SUPPORTED);
  require(!memoryMap().overlaps(start, bytes), "part of the range is mapped already");
  memoryMap().insert(std::make_shared<Mapping>(reservation, start, physical));
  ++physical->mappings;
}

void api::memUnmap(CUdeviceptr start, size_t bytes) {
  mappingOf(start)->device.waitForAllWork();
  auto lock = lockAddressSpace();
  for (const auto& mapping : wholeMappingsIn(start, bytes)) {
    mapping->unmap();
    memoryMap().erase(*mapping);
    --mapping->physical->mappings;
    mapping->physical->withdrawIfUnused();
  }
}

void api::memSetAccess(CUdeviceptr start, size_t bytes, const CUmemAccessDesc* wishes, size_t count) {
  require(wishes && count, "the array is null or empty");
  for (const CUmemAccessDesc& wish : std::span(wishes, count)) {
    Device* user = userAt(wish.location);
    if (pageAccessOf(wish.flags) != runtime::PageAccess::ReadWrite && user) user->waitForAllWork();
    auto lock = lockAddressSpace();
    for (const auto& mapping : wholeMappingsIn(start, bytes)) {
      if (mapping->accessOf(user) != wish.flags) mapping->setAccess(user, wish.flags);
    }
  }
}

void api::memGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  auto mapping = mappingOf(address);
  required(flags) = mapping->accessOf(userAt(required(location)));
}

}  // namespace ferry::driver
