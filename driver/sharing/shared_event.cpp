#include "driver/sharing/shared_event.h"

#include <sys/mman.h>

#include <cstring>

#include "driver/core/handles.h"

namespace ferry::driver {
namespace {

// One sparse file holds the pages of all the process's events, since a program may have thousands. No part of it is
// used twice.
int fileOfEvents() {
  static const int file = [] {
    constexpr off_t kBytes = off_t{1} << 56;
    ferry::Descriptor made(memfd_create("ferry-events", MFD_CLOEXEC));
    if (!made || ftruncate(made.get(), kBytes))
      fail(Failure::System, "cannot make an interprocess event: {}", std::strerror(errno));
    return made.release();
  }();
  return file;
}

}  // namespace

SharedEvent::SharedEvent() {
  static std::atomic<uint64_t> pages = 0;
  parcel_ = {.ticket = Ticket::issue(Ticket::Kind::Event, freshNumber()),
             .offset = sizeof(Page) * pages++,
             .memory = {.file = fileOfEvents()}};
  map();
}

SharedEvent::SharedEvent(const ReceivedParcel& parcel) : parcel_(parcel) {
  map();
  parcel_.memory.file = -1;
}

void SharedEvent::map() {
  void* page = mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, parcel_.memory.file,
                    static_cast<off_t>(parcel_.offset));
  if (page == MAP_FAILED) fail(Failure::OutOfMemory, "cannot map an interprocess event: {}", std::strerror(errno));
  page_ = static_cast<Page*>(page);
}

SharedEvent::~SharedEvent() {
  if (parcel_.ticket.isOwn()) madvise(page_, sizeof(Page), MADV_REMOVE);
  munmap(page_, sizeof(Page));
}

void SharedEvent::finish(uint64_t record) {
  for (uint64_t seen = 0; seen < record && !slotOf(record).compare_exchange_weak(seen, record);) {
  }
}

}  // namespace ferry::driver
