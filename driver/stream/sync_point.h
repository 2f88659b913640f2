#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "driver/core/device.h"

namespace ferry::driver {

// A point in a stream, which finishes when all earlier work has. It exists from the call that asks for it, and gets its
// device event only when the stream submits that work, which a host function may delay.
// Waits and queries do not throw: a failure becomes the context's sticky error, and ends the wait.
class SyncPoint {
 public:
  SyncPoint(Context& context, bool timed);

  // With null, the sync point counts as finished.
  void submit(std::shared_ptr<runtime::Event> event);
  // Puts the sync point at the end of the queue. One that nobody else refers to may have been submitted before.
  void submitTo(runtime::Queue& queue) {
    queue.recordInto(event_, timed);
    finished_.store(false, std::memory_order_relaxed);
    if (!submitted_) announce();
  }
  bool submitted() const { return submitted_; }
  // Waits for submit().
  const std::shared_ptr<runtime::Event>& event();

  // Does not ask the device.
  bool knownToHaveFinished() const { return finished_; }
  bool finished();
  void wait();
  // Both are timed and finished, in a context that has not failed. Negative if `earlier` is the later one.
  double millisecondsSince(SyncPoint& earlier);

  bool belongsTo(const Context& context) const { return &context == owner_ && !context_.expired(); }

  Device& device;
  const bool timed;

 private:
  void announce();
  void noteFailure();

  const Context* const owner_;
  const std::weak_ptr<Context> context_;
  std::shared_ptr<runtime::Event> event_;
  std::atomic<bool> submitted_ = false, finished_ = false;
};

using SyncPoints = std::vector<std::shared_ptr<SyncPoint>>;

// Keeps an object alive until the sync point has passed, by polling. Context::keepUntil is cheaper, but may not let go
// until the program next synchronises.
void releaseAfter(std::shared_ptr<SyncPoint> point, std::shared_ptr<const void> object) noexcept;

}  // namespace ferry::driver
