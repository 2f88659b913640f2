#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace xe {

struct UserFence {
  uint64_t address, value;
};

// For a word of memory, whose writer wakes no one.
void pollUntil(auto holds) {
  using namespace std::chrono_literals;
  for (auto pause = 5us; !holds(); pause = std::min(2 * pause, 200us)) std::this_thread::sleep_for(pause);
}

// A hardware context. It runs its batches on a thread of its own, since with direct submission the driver gives it one
// batch that never ends: a ring, which waits on a semaphore for more commands.
class ExecQueue : public std::enable_shared_from_this<ExecQueue> {
 public:
  void submit(uint64_t batch, std::vector<UserFence> fences);
  void close();
  // After a fault it runs nothing more.
  bool banned() const { return banned_; }

 private:
  struct Job {
    uint64_t batch;
    std::vector<UserFence> fences;
  };

  void serve();
  bool takeJob(Job& job);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::once_flag started_;
  std::atomic<bool> closed_ = false, banned_ = false;
};

}  // namespace xe
