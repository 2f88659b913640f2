#include "driver/sharing/shared_event.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <thread>

#include "driver/core/handles.h"

namespace ferry::driver {
namespace {

// Past the process's limit on files, ftruncate would raise SIGXFSZ.
uint64_t largestFile() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return std::min<uint64_t>(limit.rlim_cur, uint64_t{1} << 56);
}

// One sparse file holds the pages of all the process's events, since a program may have thousands. No part of it is
// used twice.
struct FileOfEvents {
  const ferry::Descriptor file{memfd_create("ferry-events", MFD_CLOEXEC)};
  const uint64_t bytes = largestFile();
  std::atomic<uint64_t> usedBytes = 0;

  FileOfEvents() {
    if (!file || ftruncate(file.get(), static_cast<off_t>(bytes)))
      fail(Failure::System, "cannot make an interprocess event: {}", std::strerror(errno));
  }
};

}  // namespace

SharedEvent::SharedEvent() {
  FileOfEvents& events = immortal<FileOfEvents>();
  parcel_ = {.ticket = Ticket::issue(Ticket::Kind::Event, freshNumber()),
             .offset = events.usedBytes.fetch_add(sizeof(Page)),
             .memory = {.file = events.file.get()}};
  if (parcel_.offset + sizeof(Page) > events.bytes)
    fail(Failure::OutOfMemory, "cannot make an interprocess event: raise the limit on a file's size (ulimit -f)");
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

uint64_t SharedEvent::startRecord() {
  for (size_t tries = 1;; ++tries) {
    const uint64_t record = ++page_->issued;
    if (uint64_t none = 0; slotOf(record).compare_exchange_strong(none, record)) return page_->latest = record;
    if (tries % std::size(page_->unfinished) == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace ferry::driver
