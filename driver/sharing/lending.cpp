#include "driver/sharing/lending.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <map>
#include <thread>

#include "driver/core/background.h"
#include "driver/core/process.h"
#include "driver/core/result.h"
#include "support/threads.h"

namespace ferry::driver {
namespace {

sockaddr_un socketAddressOf(uint64_t process) {
  sockaddr_un address{AF_UNIX};
  format("ferry-{:016x}", process).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

const sockaddr* generic(const sockaddr_un& address) { return reinterpret_cast<const sockaddr*>(&address); }

bool isOfThisUser(int connection) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

// A stopped process must not hold up another for ever.
void limitWaiting(int connection, time_t seconds) {
  const timeval limit{seconds};
  for (int which : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(connection, SOL_SOCKET, which, &limit, sizeof limit);
}

class Lender {
 public:
  void offer(const Parcel& parcel, std::weak_ptr<const void> owner) {
    std::lock_guard lock(mutex_);
    if (!isListening_) listen(socketAddressOf(parcel.ticket.process));
    if (loans_.size() >= 2 * loansAfterPruning_) {
      std::erase_if(loans_, [](const auto& loan) { return loan.second.owner.expired(); });
      loansAfterPruning_ = loans_.size();
    }
    loans_[parcel.ticket] = {parcel, std::move(owner)};
  }

  bool offers(const Ticket& ticket) {
    std::lock_guard lock(mutex_);
    return loans_.contains(ticket);
  }

 private:
  struct Loan {
    Parcel parcel;
    std::weak_ptr<const void> owner;
  };

  void listen(const sockaddr_un& address) {
    ferry::Descriptor door(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (!door || bind(door.get(), generic(address), sizeof address) || ::listen(door.get(), SOMAXCONN))
      fail(Failure::System, "cannot listen for the processes that memory is shared with: {}", std::strerror(errno));
    const InternalThreadScope scope("ferry:lender");
    std::thread([this, address, door = door.get()] { serve(door, address); }).detach();
    door.release();
    isListening_ = true;
  }

  void serve(int door, const sockaddr_un& address) {
    // The program may have closed the descriptor, and its number may now be that of a socket of its own.
    const auto isStillOurs = [&] {
      sockaddr_un found{};
      socklen_t bytes = sizeof found;
      return !getsockname(door, reinterpret_cast<sockaddr*>(&found), &bytes) && !std::memcmp(&found, &address, bytes);
    };
    while (isStillOurs()) {
      const ferry::Descriptor connection(accept4(door, nullptr, nullptr, SOCK_CLOEXEC));
      if (!connection) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Until the process has a descriptor to spare.
      } else if (isOfThisUser(connection.get())) {
        quietly([&] { answer(connection.get()); });
      }
    }
    std::lock_guard lock(mutex_);
    isListening_ = false;
  }

  void answer(int connection) {
    Ticket ticket;
    limitWaiting(connection, 2);
    if (recv(connection, &ticket, sizeof ticket, 0) != sizeof ticket) return;
    const Activity activity;
    std::unique_lock lock(mutex_);
    const Loan loan = loans_.contains(ticket) && processState() == CUDA_SUCCESS ? loans_[ticket] : Loan{};
    lock.unlock();
    if (const auto owner = loan.owner.lock()) sendParcel(connection, loan.parcel);
  }

  std::mutex mutex_;
  bool isListening_ = false;
  std::map<Ticket, Loan> loans_;
  size_t loansAfterPruning_ = 0;
};

}  // namespace

void lend(const Parcel& parcel, std::weak_ptr<const void> owner) { immortal<Lender>().offer(parcel, std::move(owner)); }

bool isLent(const Ticket& ticket) { return immortal<Lender>().offers(ticket); }

ReceivedParcel borrow(const Ticket& ticket, Ticket::Kind kind, CUresult otherwise) {
  require(ticket.kind == kind, "the handle is not one that Ferry made for this call", otherwise);
  require(!ticket.isOwn(), "a process cannot open its own handle", CUDA_ERROR_INVALID_CONTEXT);
  const sockaddr_un address = socketAddressOf(ticket.process);
  const ferry::Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (!connection) fail(Failure::System, "cannot ask for what another process shares: {}", std::strerror(errno));
  limitWaiting(connection.get(), 30);
  if (TEMP_FAILURE_RETRY(connect(connection.get(), generic(address), sizeof address)) ||
      !isOfThisUser(connection.get())) {
    throw Refusal(otherwise, "the handle's process has ended, or has another user or network namespace", true);
  }
  const bool hasAsked = send(connection.get(), &ticket, sizeof ticket, MSG_NOSIGNAL) == sizeof ticket;
  auto parcel = hasAsked ? receiveParcel(connection.get(), 0) : std::nullopt;
  if (!parcel) throw Refusal(otherwise, "what the handle names has been freed, or its process does not answer", true);
  return *std::move(parcel);
}

}  // namespace ferry::driver
