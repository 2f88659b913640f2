#include "driver/sharing/shared_memory.h"

#include "driver/sharing/lending.h"
#include "driver/stream/stream.h"

namespace ferry::driver {
namespace {

// Its lock also guards the count in each.
struct OpenMemory {
  std::mutex mutex;
  std::map<std::pair<Ticket, CUdevice>, std::weak_ptr<BorrowedMemory>> byTicket;
};

}  // namespace

Ticket lendMemory(const std::shared_ptr<Allocation>& allocation, Ticket::Kind kind) {
  const Ticket ticket = Ticket::issue(kind, allocation->id);
  if (isLent(ticket)) return ticket;
  Device& device = allocation->device;
  const Address whole = device.allocator(MemoryKind::Device).nativeStartOf(allocation->start);
  lend({ticket, device.info().uuid, allocation->start - whole, allocation->bytes, addressOf(allocation->pool),
        device.native().exportMemory(whole)},
       allocation);
  return ticket;
}

Address BorrowedMemory::open(const ReceivedParcel& parcel, Device& device, CUcontext context, CUmemoryPool pool) {
  OpenMemory& all = immortal<OpenMemory>();
  std::shared_ptr<BorrowedMemory> memory;
  std::lock_guard lock(all.mutex);
  std::weak_ptr<BorrowedMemory>& known = all.byTicket[{parcel.ticket, device.ordinal()}];
  if (memory = known.lock(); !memory || memoryMap().find(memory->start) != memory) {
    memory = std::make_shared<BorrowedMemory>(parcel, device, device.native().importMemory(parcel.memory), context);
    memory->pool = pool;
    memoryMap().insert(memory);
    known = memory;
  }
  ++memory->opens_;
  return memory->start;
}

BorrowedMemory::BorrowedMemory(const Parcel& parcel, Device& device, Address whole, CUcontext context)
    : Allocation(device, MemoryKind::Device, whole + parcel.offset, parcel.bytes, context),
      ticket_(parcel.ticket),
      whole_(whole) {}

BorrowedMemory::~BorrowedMemory() {
  quietly([&] { device.native().closeImport(whole_); });
}

void BorrowedMemory::close(Stream* stream) {
  if (stream) {
    stream->context().keepUntil(stream->record(false), shared_from_this());
  } else {
    device.waitForAllWork();
  }
  OpenMemory& all = immortal<OpenMemory>();
  std::lock_guard lock(all.mutex);
  require(opens_, "the memory is closed already");
  if (--opens_) return;
  all.byTicket.erase({ticket_, device.ordinal()});
  memoryMap().erase(*this);
}

void BorrowedMemory::free(Stream* stream) {
  require(pool, "memory from cuIpcOpenMemHandle is closed by cuIpcCloseMemHandle");
  close(stream);
}

}  // namespace ferry::driver
