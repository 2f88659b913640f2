// Stream-ordered allocation.
#include "driver/api/api.h"
#include "driver/core/context.h"
#include "driver/graph/graph_memory.h"
#include "driver/memory/pool.h"

namespace ferry::driver {
namespace {

struct PoolPlace {
  Device& device;
  MemoryKind kind;
};

PoolPlace placeOf(const CUmemLocation& location, CUmemAllocationType type) {
  require(type == CU_MEM_ALLOCATION_TYPE_PINNED || type == CU_MEM_ALLOCATION_TYPE_MANAGED,
          "the allocation type is unknown");
  if (type == CU_MEM_ALLOCATION_TYPE_PINNED) return {findDevice(location), MemoryKind::Device};
  Device& device = location.type == CU_MEM_LOCATION_TYPE_NONE ? findDevice(0) : findDevice(location);
  require(device.info().managedMemory, "the device has no managed memory", CUDA_ERROR_NOT_SUPPORTED);
  return {device, MemoryKind::Managed};
}

bool isPolicy(CUmemPool_attribute which) { return which < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; }

void allocateInStream(CUdeviceptr* address, size_t bytes, Pool& pool, Stream& stream) {
  required(address) = 0;
  require(!pool.isImported(), "only the process that made a pool can allocate from it");
  if (!bytes) return;
  if (isCapturing(stream)) {
    auto memory = GraphMemory::create(pool.device, pool.kind, bytes);
    submit(stream, AllocateInGraph{memory});
    *address = memory->start;
  } else {
    refuseIfCapturing(stream);
    refuseIfUnsafeDuringCapture();
    *address = pool.allocate(stream, bytes);
  }
}

}  // namespace

void api::memAllocAsync(CUdeviceptr* address, size_t bytes, CUstream handle) {
  auto stream = findStream(handle);
  allocateInStream(address, bytes, *currentPool(stream->context().device, MemoryKind::Device), *stream);
}

void api::memAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  allocateInStream(address, bytes, *findPool(pool), *findStream(stream));
}

void api::memFreeAsync(CUdeviceptr address, CUstream handle) {
  auto stream = findStream(handle);
  if (!address) return;
  if (isCapturing(*stream)) return submit(*stream, FreeInGraph{GraphMemory::at(address)});
  refuseIfCapturing(*stream);
  refuseIfUnsafeDuringCapture();
  auto allocation = allocationAt(address);
  require(allocation->kind != MemoryKind::Host, "pinned memory is freed by cuMemFreeHost");
  allocation->free(stream.get());
}

void api::memPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  CUmemoryPool& created = required(pool);
  auto [device, kind] = placeOf(required(properties).location, properties->allocType);
  const bool isShared =
      properties->handleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && kind == MemoryKind::Device;
  require((isShared || !properties->handleTypes) && !properties->usage,
          "a pool cannot have that kind of handle, or be used to decompress", CUDA_ERROR_NOT_SUPPORTED);
  auto made = Pool::create(device, kind, properties->maxSize);
  if (isShared) made->ticket = Ticket::issue(Ticket::Kind::Pool, made->number());
  created = made->handle();
}

void api::memPoolDestroy(CUmemoryPool handle) {
  auto pool = findPool(handle);
  require(pool != defaultPool(pool->device, pool->kind), "a default pool cannot be destroyed");
  withdraw(*pool);
}

void api::memPoolTrimTo(CUmemoryPool pool, size_t bytes) { findPool(pool)->trimTo(bytes); }

void api::memPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* output) {
  uint64_t value = findPool(pool)->attribute(which);
  if (isPolicy(which)) {
    required(static_cast<int*>(output)) = static_cast<int>(value);
  } else {
    required(static_cast<uint64_t*>(output)) = value;
  }
}

void api::memPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void* value) {
  findPool(pool)->setAttribute(
      which, isPolicy(which) ? required(static_cast<int*>(value)) : required(static_cast<uint64_t*>(value)));
}

void api::memPoolGetAccess(CUmemAccess_flags* access, CUmemoryPool pool, CUmemLocation* location) {
  required(access) = findPool(pool)->access(findDevice(required(location)));
}

void api::memPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* wishes, size_t count) {
  for (CUmemAccessDesc wish : requiredArray(wishes, count))
    findPool(pool)->setAccess(findDevice(wish.location), wish.flags);
}

void api::memGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  auto [device, kind] = placeOf(required(location), type);
  required(pool) = defaultPool(device, kind)->handle();
}

void api::memGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  auto [device, kind] = placeOf(required(location), type);
  required(pool) = currentPool(device, kind)->handle();
}

void api::memSetMemPool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool handle) {
  auto [device, kind] = placeOf(required(location), type);
  auto pool = findPool(handle);
  require(&pool->device == &device && pool->kind == kind, "the pool is of another place or type");
  setCurrentPool(*pool);
}

void api::deviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  required(pool) = defaultPool(findDevice(device), MemoryKind::Device)->handle();
}

void api::deviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  required(pool) = currentPool(findDevice(device), MemoryKind::Device)->handle();
}

void api::deviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, device};
  memSetMemPool(&location, CU_MEM_ALLOCATION_TYPE_PINNED, pool);
}

}  // namespace ferry::driver
