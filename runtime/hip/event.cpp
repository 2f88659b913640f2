#include "runtime/hip/event.h"

#include "runtime/shared_parts.h"

namespace ferry::runtime::hip {

OwnedEvent EventSupply::take(bool timed) {
  OwnedEvent event;
  if (std::scoped_lock lock(mutex_); !free_[timed].empty()) {
    event = std::move(free_[timed].back());
    free_[timed].pop_back();
    return event;
  }
  OnDevice current(ordinal_);
  HIP_CALL(hipEventCreateWithFlags, Into(event), timed ? 0 : kEventDisableTiming);
  return event;
}

void EventSupply::recycle(OwnedEvent event, bool timed) {
  // An idle event still holds its last command, and one of the GPU's signals.
  constexpr size_t kMostKept = 64;
  std::scoped_lock lock(mutex_);
  if (free_[timed].size() < kMostKept) free_[timed].push_back(std::move(event));
}

bool Event::finished() { return HIP_IS_READY(hipEventQuery, handle()); }

void Event::wait() {
  waitUntil([&] { return finished(); });
}

double Event::millisecondsSince(runtime::Event& earlier) {
  float milliseconds = 0;
  HIP_CALL(hipEventElapsedTime, &milliseconds, static_cast<Event&>(earlier).handle(), handle());
  return milliseconds;
}

}  // namespace ferry::runtime::hip
