// What one process tells another of something that it shares. A parcel travels over a Unix socket, which can carry a
// descriptor with it.
#pragma once

#include <optional>

#include "driver/core/device.h"
#include "support/descriptor.h"

namespace ferry::driver {

// Names a thing in a process. It is all that CUDA's opaque handles hold.
struct Ticket {
  enum class Kind : uint64_t { Memory = 0x3179'7272'6546, Event, Pool, PoolMemory, PhysicalMemory };

  Kind kind{};  // Its high bits tell it from other bytes, and change with the layout of a Parcel.
  uint64_t process = 0;
  uint64_t id = 0;

  static Ticket issue(Kind kind, uint64_t id);
  bool isOwn() const;
  auto operator<=>(const Ticket&) const = default;
};

struct Parcel {
  Ticket ticket;
  std::array<uint8_t, 16> deviceUuid{};
  uint64_t offset = 0, bytes = 0;  // In what the handle or the descriptor stands for.
  uint64_t pool = 0;
  runtime::ExportedMemory memory;
};

struct ReceivedParcel : Parcel {
  ferry::Descriptor file;  // Owns memory.file.
};

bool sendParcel(int socket, const Parcel& parcel);
// `flags` are those of recvmsg.
std::optional<ReceivedParcel> receiveParcel(int socket, int flags);

// A shareable handle is a socket in which a parcel waits. That keeps the parcel's own descriptor open, whatever becomes
// of the sender, and it can be read any number of times.
ferry::Descriptor wrap(const Parcel& parcel);
ReceivedParcel unwrap(void* shareableHandle, Ticket::Kind kind);

// The device that a parcel is about: the current one if it could be.
Device& deviceOf(const Parcel& parcel);

}  // namespace ferry::driver
