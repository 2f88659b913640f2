#include "driver/sharing/parcel.h"

#include <sys/socket.h>

#include <cstring>
#include <random>

#include "driver/core/context.h"

namespace ferry::driver {
namespace {

// Process numbers repeat, and differ between namespaces.
uint64_t thisProcess() {
  static const uint64_t number = [] {
    std::random_device entropy;
    return std::uniform_int_distribution<uint64_t>(1)(entropy);
  }();
  return number;
}

struct Envelope {
  explicit Envelope(Parcel& parcel) : contents{&parcel, sizeof parcel} {}
  Envelope(const Envelope&) = delete;

  iovec contents;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{.msg_iov = &contents, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

}  // namespace

Ticket Ticket::issue(Kind kind, uint64_t id) { return {kind, thisProcess(), id}; }

bool Ticket::isOwn() const { return process == thisProcess(); }

bool sendParcel(int socket, const Parcel& parcel) {
  Parcel copy = parcel;
  Envelope envelope(copy);
  cmsghdr& rights = *CMSG_FIRSTHDR(&envelope.header);
  rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(&rights), &parcel.memory.file, sizeof(int));
  if (parcel.memory.file < 0) envelope.header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope.header, MSG_NOSIGNAL)) == sizeof parcel;
}

std::optional<ReceivedParcel> receiveParcel(int socket, int flags) {
  ReceivedParcel parcel;
  Envelope envelope(parcel);
  const ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(socket, &envelope.header, flags | MSG_CMSG_CLOEXEC));
  if (bytes < 0) return std::nullopt;
  parcel.memory.file = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&parcel.memory.file, CMSG_DATA(rights), sizeof(int));
  parcel.file = ferry::Descriptor(parcel.memory.file);
  if (bytes != sizeof(Parcel)) return std::nullopt;
  if (envelope.header.msg_flags & MSG_CTRUNC) fail(Failure::System, "the process has no file descriptor left");
  return parcel;
}

ferry::Descriptor wrap(const Parcel& parcel) {
  int ends[2] = {-1, -1};
  const bool isMade = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
  ferry::Descriptor sender(ends[0]), handle(ends[1]);
  if (!isMade || !sendParcel(sender.get(), parcel))
    fail(Failure::System, "cannot make a shareable handle: {}", std::strerror(errno));
  return handle;
}

ReceivedParcel unwrap(void* shareableHandle, Ticket::Kind kind) {
  auto parcel = receiveParcel(static_cast<int>(addressOf(shareableHandle)), MSG_PEEK | MSG_DONTWAIT);
  require(parcel && parcel->ticket.kind == kind, "the descriptor is not one that Ferry exported for this call");
  return *std::move(parcel);
}

Device& deviceOf(const Parcel& parcel) {
  const auto current = tryFind<Context>(thisThread().currentContext());
  if (current && current->device.info().uuid == parcel.deviceUuid) return current->device;
  for (const auto& device : devices()) {
    if (device->info().uuid == parcel.deviceUuid) return *device;
  }
  throw Refusal(CUDA_ERROR_INVALID_DEVICE, "the memory is on a device that this process does not see", true);
}

}  // namespace ferry::driver
