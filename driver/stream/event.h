// Events, and the commands that record them and wait for them.
#pragma once

#include "driver/sharing/shared_event.h"
#include "driver/stream/stream.h"

namespace ferry::driver {

class Event final : public Handled<CUevent> {
 public:
  struct Record {
    std::shared_ptr<SyncPoint> point;  // Null before the first.
    CompileStalls::Position position;
  };

  Event(std::shared_ptr<Context> context, bool timed, std::shared_ptr<SharedEvent> shared)
      : context(std::move(context)), timed(timed), shared(std::move(shared)) {}

  Record latest();
  std::shared_ptr<SyncPoint> syncPoint() { return latest().point; }

  const std::shared_ptr<Context> context;
  const bool timed;
  const std::shared_ptr<SharedEvent> shared;  // Null unless it is an interprocess event.
  // Whether the latest record was in a capture, and where.
  std::atomic<bool> captured = false;
  CapturePoint capture;

 private:
  friend class Stream;  // Records it.

  // An interprocess event's records are all alike, whichever process makes them.
  void recordForAll(Stream& stream);

  std::mutex mutex_;
  Record latest_;
  uint64_t latestShared_ = 0;  // The number of the record that latest_ stands for.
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
