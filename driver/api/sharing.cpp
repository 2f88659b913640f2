// Allocations, events and pools that processes share. Physical memory is in virtual_memory.cpp.
#include "driver/api/api.h"
#include "driver/memory/pool.h"
#include "driver/sharing/lending.h"
#include "driver/sharing/shared_memory.h"
#include "driver/stream/event.h"

namespace ferry::driver {

void api::ipcGetMemHandle(CUipcMemHandle* output, CUdeviceptr address) {
  CUipcMemHandle& handle = required(output);
  currentContext();
  auto allocation = memoryMap().find(address);
  require(allocation && allocation->hasIpcHandle(), "only memory from cuMemAlloc can be shared this way");
  handle = handleFor<CUipcMemHandle>(lendMemory(allocation, Ticket::Kind::Memory));
}

void api::ipcOpenMemHandle(CUdeviceptr* output, CUipcMemHandle handle, unsigned flags) {
  CUdeviceptr& address = required(output);
  auto context = currentContext();
  requireFlags(flags, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  const ReceivedParcel parcel = borrow(ticketIn(handle), Ticket::Kind::Memory, CUDA_ERROR_INVALID_VALUE);
  const Device& owner = deviceOf(parcel);
  require(&owner == &context->device || context->device.canReach(owner),
          "the memory is on a device that this one cannot reach", CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  address = BorrowedMemory::open(parcel, context->device, context->handle(), nullptr);
}

void api::ipcCloseMemHandle(CUdeviceptr address) {
  auto memory = std::dynamic_pointer_cast<BorrowedMemory>(allocationAt(address));
  require(memory && !memory->pool, "the memory is not from cuIpcOpenMemHandle");
  memory->close(nullptr);
}

void api::ipcGetEventHandle(CUipcEventHandle* output, CUevent event) {
  CUipcEventHandle& handle = required(output);
  const std::shared_ptr<SharedEvent> shared = find<Event>(event)->shared;
  require(shared != nullptr, "the event lacks CU_EVENT_INTERPROCESS", CUDA_ERROR_INVALID_HANDLE);
  const Parcel& parcel = shared->parcel();
  if (parcel.ticket.isOwn()) lend(parcel, shared);
  handle = handleFor<CUipcEventHandle>(parcel.ticket);
}

void api::ipcOpenEventHandle(CUevent* output, CUipcEventHandle handle) {
  CUevent& event = required(output);
  auto context = currentContext();
  auto shared = std::make_shared<SharedEvent>(borrow(ticketIn(handle), Ticket::Kind::Event, CUDA_ERROR_MAP_FAILED));
  event = publish(std::make_shared<Event>(context, false, std::move(shared)), context.get())->handle();
}

void api::memPoolExportToShareableHandle(void* output, CUmemoryPool handle, CUmemAllocationHandleType type,
                                         unsigned long long flags) {
  int& file = required(static_cast<int*>(output));
  auto pool = findPool(handle);
  requireFlags(flags, 0);
  require(pool->ticket && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, "the pool was not made for such a handle");
  file = wrap({*pool->ticket, pool->device.info().uuid}).release();
}

void api::memPoolImportFromShareableHandle(CUmemoryPool* output, void* file, CUmemAllocationHandleType type,
                                           unsigned long long flags) {
  CUmemoryPool& handle = required(output);
  requireFlags(flags, 0);
  require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, "a shareable handle must be a file descriptor");
  const ReceivedParcel parcel = unwrap(file, Ticket::Kind::Pool);
  require(!parcel.ticket.isOwn(), "a process cannot import its own pool", CUDA_ERROR_NOT_SUPPORTED);
  auto pool = Pool::create(deviceOf(parcel), MemoryKind::Device, 0);
  pool->ticket = parcel.ticket;
  handle = pool->handle();
}

void api::memPoolExportPointer(CUmemPoolPtrExportData* output, CUdeviceptr address) {
  CUmemPoolPtrExportData& data = required(output);
  auto allocation = allocationAt(address);
  auto pool = findPool(allocation->pool);
  require(pool->ticket && pool->ticket->isOwn(), "the memory is not from a pool that this process can export");
  data = handleFor<CUmemPoolPtrExportData>(lendMemory(allocation, Ticket::Kind::PoolMemory));
}

void api::memPoolImportPointer(CUdeviceptr* output, CUmemoryPool handle, CUmemPoolPtrExportData* data) {
  CUdeviceptr& address = required(output);
  auto pool = findPool(handle);
  const Ticket ticket = ticketIn(required(data));
  require(pool->isImported() && pool->ticket->process == ticket.process, "the memory is not from that imported pool");
  const ReceivedParcel parcel = borrow(ticket, Ticket::Kind::PoolMemory, CUDA_ERROR_INVALID_VALUE);
  require(parcel.pool == pool->ticket->id, "the memory is not from that imported pool");
  address = BorrowedMemory::open(parcel, pool->device, nullptr, handle);
}

}  // namespace ferry::driver
