// The driver's own threads. Each ends soon after it runs out of work, so none keeps the process alive, and none takes
// a signal that was sent to the process.
#pragma once

#include <atomic>
#include <functional>

namespace ferry::driver {

// While one exists a thread is in a call or working in the background, so exit must not take the devices away.
class Activity {
 public:
  Activity() { ++count_; }
  Activity(const Activity&) : Activity() {}
  Activity& operator=(const Activity&) = default;
  ~Activity() { --count_; }
  static bool any() { return count_; }

 private:
  static inline std::atomic<int> count_ = 0;
};

// On a thread of a pool, which counts as a host function. It may block: the pool grows to 32 threads. What `work` holds
// is released there too.
void runInBackground(std::function<void()> work);

// Calls `done` again and again until it returns true. One thread polls for everybody, so `done` must not block; what it
// holds is released on another. If it throws it is called again.
void pollUntil(std::function<bool()> done);
// Says that one of those may be done now.
void pollSoon();
// For an exit that leaves work running: once this returns, nothing is polled.
void stopPolling();

}  // namespace ferry::driver
