#include "driver/stream/event.h"

#include "driver/core/background.h"

namespace ferry::driver {

Event::Record Event::latest() {
  std::lock_guard lock(mutex_);
  if (!shared) return latest_;
  const uint64_t record = shared->latestRecord();
  if (record != latestShared_) latest_.point = nullptr;
  latestShared_ = record;
  if (shared->hasFinished(record)) return {};
  if (!latest_.point) {
    latest_.point = std::make_shared<SyncPoint>(*context, false);
    pollUntil([record, shared = shared, awaited = std::weak_ptr(latest_.point)] {
      const auto point = awaited.lock();
      if (point && !shared->hasFinished(record) && processState() == CUDA_SUCCESS) return false;
      if (point) point->submit(nullptr);
      return true;
    });
  }
  return latest_;
}

void Event::recordForAll(Stream& stream) {
  const uint64_t record = shared->startRecord();
  // The other processes are released however the step ends: it does not run if this one is exiting.
  const std::shared_ptr<void> finisher(nullptr, [record, shared = shared](void*) { shared->finish(record); });
  stream.onHost([record, shared = shared, finisher] { shared->finish(record); });
  captured = false;
}

}  // namespace ferry::driver
