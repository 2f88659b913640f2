#pragma once

#include "driver/core/context.h"
#include "driver/core/quick_mutex.h"
#include "driver/graph/capture.h"

namespace ferry::driver {

class Event final : public Handled<CUevent> {
 public:
  static constexpr auto kBorrowedAs = Visitor::Kind::Event;

  Event(std::shared_ptr<Context> context, unsigned flags)
      : context(std::move(context)), timed(!(flags & CU_EVENT_DISABLE_TIMING)) {}

  // Of the latest record; null before the first.
  std::shared_ptr<SyncPoint> syncPoint() {
    std::lock_guard lock(mutex_);
    return point_;
  }

  const std::shared_ptr<Context> context;
  const bool timed;
  // Whether the latest record was in a capture, and where.
  std::atomic<bool> captured = false;
  CapturePoint capture;

 private:
  friend class Stream;  // Records it.

  QuickMutex mutex_;
  std::shared_ptr<SyncPoint> point_;
};

}  // namespace ferry::driver
