#pragma once

#include <atomic>

namespace ferry::driver {

// A mutex for the locks that every launch, copy and record takes. While nobody else wants it, it costs one atomic
// instruction, where std::mutex costs two and two calls. It must not be destroyed while unlock() runs.
class QuickMutex {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) sleepUntilTaken();
  }

  void unlock() {
    held_.store(false, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (sleepers_.load(std::memory_order_relaxed)) wakeOne();
  }

 private:
  [[gnu::cold]] void sleepUntilTaken();
  [[gnu::cold]] void wakeOne();

  std::atomic<int> held_ = false, sleepers_ = 0;
};

}  // namespace ferry::driver
