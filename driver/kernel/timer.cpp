#include "driver/kernel/timer.h"

#include <chrono>
#include <thread>

#include "driver/core/background.h"
#include "driver/stream/stream.h"

namespace ferry::driver {
namespace {

constexpr std::chrono::microseconds kPeriod{50};

}  // namespace

Timer::Reader::Reader(Stream& stream) : stream_(stream), timer_(*stream.context().timer) {
  std::lock_guard lock(timer_.mutex_);
  if (!timer_.word_) timer_.word_.emplace(timer_.device_, MemoryKind::Uncached, sizeof(uint64_t));
  timer_.publishTime();
  if (!timer_.ticking_) {
    runInBackground([timer = timer_.shared_from_this()] {
      while (timer->tick()) std::this_thread::sleep_for(kPeriod);
    });
    timer_.ticking_ = true;
  }
  ++timer_.readers_;
}

Timer::Reader::~Reader() {
  stream_.context().faultOnFailure([&] {
    std::shared_ptr<SyncPoint> end = stream_.tail();
    std::lock_guard lock(timer_.mutex_);
    timer_.unfinished_.push_back(std::move(end));
  });
  std::lock_guard lock(timer_.mutex_);
  --timer_.readers_;
}

void Timer::stop() {
  std::lock_guard lock(mutex_);
  stopped_ = true;
}

void Timer::publishTime() {
  std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  std::atomic_ref(*pointerTo<uint64_t>(word_->start)).store(now.count(), std::memory_order_relaxed);
}

// Returns whether another tick is needed.
bool Timer::tick() {
  std::lock_guard lock(mutex_);
  if (stopped_) return false;
  while (!unfinished_.empty() && unfinished_.front()->finished()) unfinished_.pop_front();
  publishTime();
  ticking_ = readers_ > 0 || !unfinished_.empty();
  return ticking_;
}

}  // namespace ferry::driver
