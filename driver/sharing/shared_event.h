// The state of an interprocess event: a page of host memory that each process maps. Records are numbered, and the one
// who records marks its number as finished, from the host, in its stream's order. The others poll for that.
#pragma once

#include <atomic>

#include "driver/sharing/parcel.h"

namespace ferry::driver {

class SharedEvent {
 public:
  // A new event, or that of another process.
  SharedEvent();
  explicit SharedEvent(const ReceivedParcel& parcel);
  SharedEvent(const SharedEvent&) = delete;
  ~SharedEvent();

  const Parcel& parcel() const { return parcel_; }

  uint64_t latestRecord() const { return page_->latest; }  // 0 before the first.
  uint64_t startRecord() { return ++page_->latest; }
  void finish(uint64_t record);
  // A page that its owner has given up reads as zeros, which ends every wait.
  bool hasFinished(uint64_t record) const { return slotOf(record) >= record || latestRecord() < record; }

 private:
  // Records in different streams finish in any order, so each has a slot until 511 more have been made.
  struct Page {
    std::atomic<uint64_t> latest, finished[511];
  };

  std::atomic<uint64_t>& slotOf(uint64_t record) const { return page_->finished[record % std::size(page_->finished)]; }
  void map();

  Parcel parcel_;
  Page* page_ = nullptr;
};

}  // namespace ferry::driver
