// CUDA's handles for sharing are plain bytes, but what they name needs a descriptor. So a process that lends something
// listens on an abstract Unix socket, and gives a ticket's parcel to any process of the same user that asks for it.
#pragma once

#include <cstring>

#include "driver/sharing/parcel.h"

namespace ferry::driver {

// The parcel is on offer for as long as `owner` lives, which keeps its descriptor open.
void lend(const Parcel& parcel, std::weak_ptr<const void> owner);
bool isLent(const Ticket& ticket);

// Fails with `otherwise` if the ticket is of another kind, or no longer good.
ReceivedParcel borrow(const Ticket& ticket, Ticket::Kind kind, CUresult otherwise);

// To and from one of CUDA's opaque handles.
template <class Handle>
Handle handleFor(const Ticket& ticket) {
  static_assert(sizeof ticket <= sizeof(Handle));
  Handle handle{};
  std::memcpy(&handle, &ticket, sizeof ticket);
  return handle;
}

Ticket ticketIn(const auto& handle) {
  Ticket ticket;
  std::memcpy(&ticket, &handle, sizeof ticket);
  return ticket;
}

}  // namespace ferry::driver
