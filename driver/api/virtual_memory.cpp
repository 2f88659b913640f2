// Reserved addresses, physical memory, and the mappings between them.
#include "driver/api/api.h"
#include "driver/core/context.h"
#include "driver/memory/memory.h"
#include "driver/memory/region.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

uint64_t granularityOf(const Device& device) {
  require(device.info().virtualMemoryGranularity, "the device has no virtual memory management",
          CUDA_ERROR_NOT_SUPPORTED);
  return device.info().virtualMemoryGranularity;
}

// The program never sees its handle: it has one so that it ends with the driver.
class Reservation final : public Object {
 public:
  Reservation(Device& device, uint64_t bytes, uint64_t alignment, Address hint)
      : device(device),
        bytes(bytes),
        nativeBytes_(multiplyAdd(1, bytes, alignment - granularityOf(device))),
        nativeStart_(device.native().reserveAddresses(nativeBytes_, hint)) {
    start = alignUp(nativeStart_, alignment);
  }
  ~Reservation() override {
    quietly([&] { device.native().releaseAddresses(nativeStart_, nativeBytes_); });
  }

  Device& device;
  const uint64_t bytes;
  Address start;

 private:
  const uint64_t nativeBytes_;
  const Address nativeStart_;
};

class Physical final : public Handled<CUmemGenericAllocationHandle> {
 public:
  Physical(Device& device, uint64_t bytes, const CUmemAllocationProp& properties)
      : device(device), bytes(bytes), properties(properties), native(device.native().createPhysicalMemory(bytes)) {
    device.bytesInUse += bytes;
  }
  ~Physical() override { device.bytesInUse -= bytes; }

  // While it is mapped its handle stays, because the program can retain it again by address.
  void withdrawIfUnused() {
    if (!retains && !mappings) withdraw(*this);
  }

  Device& device;
  const uint64_t bytes;
  const CUmemAllocationProp properties;
  const std::unique_ptr<runtime::PhysicalMemory> native;
  uint64_t retains = 1, mappings = 0;
};

class Mapping final : public Allocation {
 public:
  Mapping(std::shared_ptr<Reservation> reservation, Address start, std::shared_ptr<Physical> physical)
      : Allocation(physical->device, MemoryKind::Device, start, physical->bytes, nullptr),
        physical(std::move(physical)),
        reservation_(std::move(reservation)) {
    reservationStart = reservation_->start;
    reservationBytes = reservation_->bytes;
    access = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    device.native().map(start, bytes, *this->physical->native);
  }
  ~Mapping() override {
    quietly([&] { unmap(); });
  }

  // Does not wait for the destructor, which a finished step may delay while the program maps the range again.
  void unmap() {
    if (std::exchange(mapped_, false)) device.native().unmap(start, bytes);
  }

  const std::shared_ptr<Physical> physical;

 private:
  const std::shared_ptr<Reservation> reservation_;
  bool mapped_ = true;
};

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

Device& deviceFor(const CUmemAllocationProp* properties) {
  require(required(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED, "the allocation type must be pinned");
  return findDevice(properties->location);
}

runtime::PageAccess pageAccessOf(CUmemAccess_flags flags) {
  switch (flags) {
    case CU_MEM_ACCESS_FLAGS_PROT_NONE: return runtime::PageAccess::None;
    case CU_MEM_ACCESS_FLAGS_PROT_READ: return runtime::PageAccess::Read;
    case CU_MEM_ACCESS_FLAGS_PROT_READWRITE: return runtime::PageAccess::ReadWrite;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the access flags are unknown");
  }
}

}  // namespace

void api::memGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                      CUmemAllocationGranularity_flags which) {
  requireFlags(which, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  required(granularity) = granularityOf(deviceFor(properties));
}

void api::memAddressReserve(CUdeviceptr* start, size_t bytes, size_t alignment, CUdeviceptr hint,
                            unsigned long long flags) {
  CUdeviceptr& reserved = required(start);
  requireFlags(flags, 0);
  // CUDA's reservations belong to no device, but a runtime's do.
  Device& device = thisThread().contexts.empty() ? findDevice(0) : currentContextEvenIfFailed()->device;
  uint64_t granularity = granularityOf(device);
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
  Device& device = deviceFor(properties);
  require(bytes && bytes % granularityOf(device) == 0, "the size must be a multiple of the granularity");
  // Allocators ask for a descriptor in case they will share the memory. It is the export that is refused.
  require((properties->requestedHandleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 0 &&
              !properties->allocFlags.usage,
          "memory cannot have that kind of handle, be tiled or be used to decompress", CUDA_ERROR_NOT_SUPPORTED);
  require(bytes <= device.info().memoryBytes, "the device has less memory than that", CUDA_ERROR_OUT_OF_MEMORY);
  CUmemAllocationProp granted = *properties;
  granted.allocFlags = {};  // Compression and remote access are wishes, which a program must read back.
  created = publish(std::make_shared<Physical>(device, bytes, granted))->handle();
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
  uint64_t granularity = granularityOf(physical->device);
  require(bytes && bytes % granularity == 0 && start % granularity == 0,
          "the address and the size must be multiples of the granularity");
  require(!offset && bytes == physical->bytes, "only the whole of a handle's memory can be mapped",
          CUDA_ERROR_NOT_SUPPORTED);
  auto reservation = immortal<AddressSpace>().reservationOf(start, bytes);
  require(&reservation->device == &physical->device, "the range was reserved while another device was current",
          CUDA_ERROR_NOT_SUPPORTED);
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
    Device& device = findDevice(wish.location);
    runtime::PageAccess access = pageAccessOf(wish.flags);
    if (access != runtime::PageAccess::ReadWrite) device.waitForAllWork();
    auto lock = lockAddressSpace();
    for (const auto& mapping : wholeMappingsIn(start, bytes)) {
      if (&mapping->device != &device) {
        require(access == runtime::PageAccess::None, "kernels cannot reach another device's memory",
                CUDA_ERROR_INVALID_DEVICE);
      } else if (mapping->access != wish.flags) {
        device.native().setAccess(mapping->start, mapping->bytes, access);
        mapping->access = wish.flags;
      }
    }
  }
}

void api::memGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  auto mapping = mappingOf(address);
  required(flags) =
      &findDevice(required(location)) == &mapping->device ? mapping->access.load() : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

}  // namespace ferry::driver
