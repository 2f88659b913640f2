// Events, and the commands that record them and wait for them.
#pragma once

#include "driver/stream/stream.h"

namespace ferry::driver {

class Event final : public Handled<CUevent> {
 public:
  struct Record {
    std::shared_ptr<SyncPoint> point;  // Null before the first.
    CompileStalls::Position position;
  };

  Event(std::shared_ptr<Context> context, unsigned flags)
      : context(std::move(context)), timed(!(flags & CU_EVENT_DISABLE_TIMING)) {}

  Record latest() {
    std::lock_guard lock(mutex_);
    return latest_;
  }
  std::shared_ptr<SyncPoint> syncPoint() { return latest().point; }

  const std::shared_ptr<Context> context;
  const bool timed;
  // Whether the latest record was in a capture, and where.
  std::atomic<bool> captured = false;
  CapturePoint capture;

 private:
  friend class Stream;  // Records it.

  std::mutex mutex_;
  Record latest_;
};

// In a capture an `external` record or wait becomes a node, and any other becomes edges.
struct RecordEvent {
  std::shared_ptr<Event> event;
  bool external = false;
};

struct WaitForEvent {
  std::shared_ptr<Event> event;
  bool external = false;
};

inline void queueWork(Stream& stream, const RecordEvent& record) { stream.record(*record.event); }

inline void queueWork(Stream& stream, const WaitForEvent& wait) {
  if (auto point = wait.event->syncPoint()) stream.await(std::move(point));
}

}  // namespace ferry::driver
