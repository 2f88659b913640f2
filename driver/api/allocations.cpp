// Device, pinned and registered memory, and what a pointer's attributes say of it.
#include <cstring>

#include "driver/api/api.h"
#include "driver/core/context.h"
#include "driver/graph/capture.h"
#include "driver/memory/sizes.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

Address allocatePlain(MemoryKind kind, uint64_t bytes, unsigned hostFlags = 0) {
  auto context = currentContext();
  refuseIfUnsafeDuringCapture();
  require(bytes, "the size is 0");
  auto allocation =
      std::make_shared<PlainAllocation>(std::make_unique<Buffer>(context->device, kind, bytes), context->handle());
  allocation->hostFlags = hostFlags;
  memoryMap().insert(allocation);
  return allocation->start;
}

// The program's own memory, pinned. Kernels may reach it at another address, which then has an entry of its own.
class Registration final : public Allocation {
 public:
  Registration(Context& context, Address start, uint64_t bytes)
      : Allocation(context.device, MemoryKind::Host, start, bytes, context.handle()),
        onDevice_(device.native().registerHostMemory(pointerTo(start), bytes)) {
    if (!isMapped() || onDevice_ == start) return;
    alias_ = std::make_shared<Allocation>(device, MemoryKind::Device, onDevice_, bytes, context.handle());
    memoryMap().insert(alias_);
  }

  ~Registration() override {
    if (alias_) memoryMap().erase(*alias_);
    quietly([&] { device.native().unregisterHostMemory(pointerTo(start)); });
  }

  Address onDevice(Address address) const override { return isMapped() ? onDevice_ + (address - start) : address; }
  bool isMapped() const override { return onDevice_ != 0; }

 private:
  const Address onDevice_;
  std::shared_ptr<Allocation> alias_;
};

void requireMapped(const Allocation& memory) {
  require(
      memory.isMapped(),
      "this device's kernels cannot reach that registered memory; its driver is too old, or the range shares a page "
      "with another. Memory from cuMemHostAlloc is always mapped",
      CUDA_ERROR_NOT_SUPPORTED);
}

std::shared_ptr<Allocation> pinnedAllocationOf(const void* pointer) {
  currentContext();
  auto allocation = memoryMap().find(addressOf(pointer));
  require(allocation && allocation->kind != MemoryKind::Device, "the memory is not pinned");
  return allocation;
}

// Freeing works with no current context, and in one that has failed; but it reports that failure.
void freeNow(std::shared_ptr<Allocation> allocation) {
  refuseIfUnsafeDuringCapture();
  allocation->free(nullptr);
  Device& device = allocation->device;
  const bool hasWaited = !allocation->pool;
  auto context = tryFind<Context>(allocation->context);
  allocation.reset();
  if (hasWaited) device.native().releaseFreedMemory();
  if (context) {
    context->readStatus();
    context->checkHealth();
  }
}

// Writes an attribute, or for unknown memory its empty value. False if the memory has no such attribute.
bool writePointerAttribute(void* output, CUpointer_attribute which, Address address, const Allocation* known) {
  require(output, "an output is null");
  auto write = [&](auto value) {
    if (!known) value = {};
    std::memcpy(output, &value, sizeof value);
    return known != nullptr;
  };
  Allocation nothing(findDevice(0), MemoryKind::Device, 0, 0, nullptr);
  const Allocation& memory = known ? *known : nothing;
  bool onHost = memory.kindAt(address) != MemoryKind::Device;
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return write(memory.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return write(memory.kind == MemoryKind::Host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write(memory.isMapped() ? memory.onDevice(address) : 0) && memory.isMapped();
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      // An unknown address is taken for ordinary memory of the host.
      *static_cast<CUdeviceptr*>(output) = onHost || !known ? address : 0;
      return known && onHost;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return write(int{memory.syncMemoryOperations});
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return write(memory.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return write(int{memory.kindAt(address) == MemoryKind::Managed});
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      *static_cast<int*>(output) = known ? memory.device.ordinal() : CU_DEVICE_INVALID;
      return known;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return write(memory.reservationBytes ? memory.reservationStart : memory.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return write(memory.reservationBytes ? memory.reservationBytes : memory.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return write(memory.start);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return write(memory.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED: return write(1);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS: return write(memory.access.load());
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return write(memory.pool);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return write(uint64_t{memory.handleTypes});
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return write(int{memory.hasIpcHandle()});
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE: return write(0);
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the attribute is unknown");
  }
}

}  // namespace

void api::memGetInfo(size_t* available, size_t* total) {
  Device& device = currentContext()->device;
  const uint64_t all = device.info().memoryBytes, unallocated = all - std::min<uint64_t>(all, device.bytesInUse);
  setIfWanted(available, std::min(unallocated, device.native().freeBytes().value_or(all)));
  setIfWanted(total, all);
}

void api::memAlloc(CUdeviceptr* address, size_t bytes) {
  CUdeviceptr& allocated = required(address);
  allocated = allocatePlain(MemoryKind::Device, bytes);
}

void api::memAllocPitch(CUdeviceptr* address, size_t* pitch, size_t rowBytes, size_t rows, unsigned elementBytes) {
  require(elementBytes == 4 || elementBytes == 8 || elementBytes == 16, "an element must have 4, 8 or 16 bytes");
  require(rowBytes <= kMaxPitch, "a row is too wide");
  required(pitch) = alignUp(rowBytes, kAllocationAlignment);
  memAlloc(address, multiplyAdd(*pitch, rows, 0));
}

void api::memAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  CUdeviceptr& allocated = required(address);
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST,
          "the flags must attach the memory globally or to the host");
  require(currentContext()->device.info().managedMemory, "the device has no managed memory", CUDA_ERROR_NOT_SUPPORTED);
  allocated = allocatePlain(MemoryKind::Managed, bytes);
}

void api::memFree(CUdeviceptr address) {
  if (!address) return;
  auto allocation = allocationAt(address);
  require(allocation->kind != MemoryKind::Host || allocation->pool, "pinned memory is freed by cuMemFreeHost");
  freeNow(std::move(allocation));
}

void api::memGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  currentContext();
  auto allocation = memoryMap().find(address);
  require(allocation != nullptr, "the address lies in no allocation", CUDA_ERROR_NOT_FOUND);
  setIfWanted(start, allocation->start);
  setIfWanted(bytes, allocation->bytes);
}

void api::memHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  requireFlags(flags, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED);
  required(pointer) = nullptr;
  currentContext();
  if (bytes) *pointer = pointerTo(allocatePlain(MemoryKind::Host, bytes, flags | CU_MEMHOSTALLOC_DEVICEMAP));
}

void api::memAllocHost(void** pointer, size_t bytes) { memHostAlloc(pointer, bytes, 0); }

void api::memFreeHost(void* pointer) {
  if (!pointer) return;
  auto allocation = allocationAt(addressOf(pointer));
  require(allocation->kind == MemoryKind::Host, "the memory is not pinned");
  freeNow(std::move(allocation));
}

void api::memHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  requireFlags(flags, 0);
  auto memory = pinnedAllocationOf(pointer);
  requireMapped(*memory);
  required(address) = memory->onDevice(addressOf(pointer));
}

void api::memHostGetFlags(unsigned* flags, void* pointer) { required(flags) = pinnedAllocationOf(pointer)->hostFlags; }

void api::memHostRegister(void* pointer, size_t bytes, unsigned flags) {
  auto context = currentContext();
  refuseIfUnsafeDuringCapture();
  constexpr unsigned kUnsupported = CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
  requireFlags(flags, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | kUnsupported);
  require(!(flags & kUnsupported), "I/O memory and read-only memory cannot be registered", CUDA_ERROR_NOT_SUPPORTED);
  require(pointer && bytes && addressOf(pointer) + bytes > bytes, "the range is null, empty or too large");
  auto known = memoryMap().find(addressOf(pointer));
  require(!known || dynamic_cast<Registration*>(known.get()), "the driver allocated this memory");
  require(!memoryMap().overlaps(addressOf(pointer), bytes), "the range overlaps a registered one",
          CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  auto registration = std::make_shared<Registration>(*context, addressOf(pointer), bytes);
  if (flags & CU_MEMHOSTREGISTER_DEVICEMAP) requireMapped(*registration);
  registration->hostFlags = flags | (registration->isMapped() ? CU_MEMHOSTALLOC_DEVICEMAP : 0);
  memoryMap().insert(registration);
}

void api::memHostUnregister(void* pointer) {
  require(pointer, "the pointer is null");
  refuseIfUnsafeDuringCapture();
  auto known = memoryMap().find(addressOf(pointer));
  require(known != nullptr, "the memory is not registered", CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  require(dynamic_cast<Registration*>(known.get()) && known->start == addressOf(pointer),
          "no registered range starts here");
  known->device.waitForAllWork();
  memoryMap().erase(*known);
}

void api::pointerGetAttribute(void* output, CUpointer_attribute which, CUdeviceptr address) {
  auto allocation = memoryMap().find(address);
  require(allocation && writePointerAttribute(output, which, address, allocation.get()),
          "the memory is unknown, or lacks this attribute");
}

void api::pointerGetAttributes(unsigned count, CUpointer_attribute* which, void** outputs, CUdeviceptr address) {
  require(count && which && outputs, "an array is null or empty");
  auto allocation = memoryMap().find(address);
  for (unsigned i = 0; i < count; ++i) writePointerAttribute(outputs[i], which[i], address, allocation.get());
}

void api::pointerSetAttribute(const void* value, CUpointer_attribute which, CUdeviceptr address) {
  auto allocation = memoryMap().find(address);
  require(allocation && which == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
          "the memory is unknown, or the attribute cannot be set");
  allocation->syncMemoryOperations = required(static_cast<const unsigned char*>(value));
}

}  // namespace ferry::driver
