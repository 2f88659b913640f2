// A pool of HIP's events, since creating one costs as much as recording it. An unfinished one can be reused too:
// hipStreamWaitEvent waits for the record that was current at its call.
#pragma once

#include <mutex>

#include "runtime/device.h"
#include "runtime/hip/api.h"

namespace ferry::runtime::hip {

using OwnedEvent = Owned<EventHandle, &Api::hipEventDestroy>;

class EventSupply {
 public:
  explicit EventSupply(int ordinal) : ordinal_(ordinal) {}

  OwnedEvent take(bool timed);
  void recycle(OwnedEvent event, bool timed);

 private:
  const int ordinal_;
  std::mutex mutex_;
  std::vector<OwnedEvent> free_[2];  // Untimed, and timed.
};

class Event final : public runtime::Event {
 public:
  Event(EventSupply& supply, bool timed) : timed(timed), supply_(supply), handle_(supply.take(timed)) {}
  ~Event() override { supply_.recycle(std::move(handle_), timed); }

  EventHandle handle() const { return handle_.get(); }
  bool finished() override;
  void wait() override;
  double millisecondsSince(runtime::Event& earlier) override;

  const bool timed;

 private:
  EventSupply& supply_;
  OwnedEvent handle_;
};

}  // namespace ferry::runtime::hip
