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
  // Waits only if all slots are taken.
  uint64_t startRecord();
  void finish(uint64_t record) { slotOf(record).compare_exchange_strong(record, 0); }
  // A page that its owner has given up reads as zeros, which ends every wait.
  bool hasFinished(uint64_t record) const { return !record || slotOf(record) != record; }

 private:
  // Records in different streams finish in any order, so each keeps its number in a slot until it has.
  struct Page {
    std::atomic<uint64_t> issued, latest, unfinished[510];
  };

  std::atomic<uint64_t>& slotOf(uint64_t record) const {
    return page_->unfinished[record % std::size(page_->unfinished)];
  }
  void map();

  Parcel parcel_;
  Page* page_ = nullptr;
};

}  // namespace ferry::driver
