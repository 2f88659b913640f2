// Device memory that one process lends and another borrows. What the runtimes share is a whole allocation of theirs, so
// a small one of the program's goes with the chunk that it was carved from, as on NVIDIA's driver.
#pragma once

#include "driver/memory/memory.h"
#include "driver/sharing/parcel.h"

namespace ferry::driver {

// `kind` is Memory or PoolMemory.
Ticket lendMemory(const std::shared_ptr<Allocation>& allocation, Ticket::Kind kind);

class BorrowedMemory final : public Allocation {
 public:
  // Opening a ticket again on a device gives the same address, until it has been closed as often. The memory belongs
  // to the context or to the pool, whichever is not null.
  static Address open(const ReceivedParcel& parcel, Device& device, CUcontext context, CUmemoryPool pool);
  BorrowedMemory(const Parcel& parcel, Device& device, Address whole, CUcontext context);
  ~BorrowedMemory() override;

  // In the order of a stream, or at once if there is none.
  void close(Stream* stream);
  // Only for a pool's memory.
  void free(Stream* stream) override;
  bool isOpenTo(const Device& other) const override { return &other == &device; }

 private:
  const Ticket ticket_;
  const Address whole_;
  unsigned opens_ = 0;
};

}  // namespace ferry::driver
