#include "driver/core/background.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "driver/core/process.h"
#include "driver/core/result.h"
#include "support/threads.h"

namespace ferry::driver {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class ThreadPool {
 public:
  // An urgent job gets a thread whatever the others are doing.
  void run(std::function<void()> work, bool isUrgent) {
    constexpr size_t kMostThreads = 32;
    std::unique_lock lock(mutex_);
    if (jobs_.size() >= available_ && (isUrgent || threads_ < kMostThreads)) {
      // Not an internal name, since threads that a host function starts inherit it.
      const InternalThreadScope scope("ferry host work");
      std::thread([this] { serve(); }).detach();
      ++threads_;
      ++available_;
    }
    jobs_.insert(isUrgent ? jobs_.begin() : jobs_.end(), {{}, std::move(work)});
    lock.unlock();
    added_.notify_one();
  }

 private:
  struct Job {
    Activity activity;
    std::function<void()> work;
  };

  void serve() {
    constexpr auto kLongestIdle = 100ms;
    std::unique_lock lock(mutex_);
    while (added_.wait_for(lock, kLongestIdle, [&] { return !jobs_.empty(); })) {
      {
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        --available_;
        lock.unlock();
        quietly([&] {
          thisThread().inHostFunction = true;
          job.work();
        });
      }
      lock.lock();
      ++available_;
    }
    --available_;
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable added_;
  std::deque<Job> jobs_;
  size_t threads_ = 0;
  size_t available_ = 0;  // Threads that have no job.
};

class Poller {
 public:
  void add(std::function<bool()> done) {
    std::lock_guard lock(mutex_);
    if (!running_) immortal<ThreadPool>().run([this] { serve(); }, true);
    running_ = true;
    added_.push_back(std::move(done));
    wakeLocked();
  }

  void wake() {
    std::lock_guard lock(mutex_);
    wakeLocked();
  }

  void stop() {
    std::lock_guard lock(roundMutex_);
    stopped_ = true;
  }

 private:
  using Conditions = std::list<std::function<bool()>>;

  void wakeLocked() {
    woken_ = true;
    wakeUp_.notify_one();
  }

  // Backs off while nothing finishes, and sleeps for at least as long as a round takes.
  void serve() {
    constexpr Clock::duration kShortestSleep = 5us, kLongestSleep = 200us;
    Conditions pending;
    Clock::duration sleep = kShortestSleep;
    std::unique_lock lock(mutex_);
    while (!pending.empty() || !added_.empty()) {
      pending.splice(pending.end(), added_);
      bool woken = std::exchange(woken_, false);
      lock.unlock();
      Clock::time_point start = Clock::now();
      bool progressed = pollOnce(pending);
      sleep = woken || progressed ? kShortestSleep : std::min(2 * sleep, kLongestSleep);
      lock.lock();
      if (!pending.empty()) wakeUp_.wait_for(lock, std::max(sleep, Clock::now() - start), [&] { return woken_; });
    }
    running_ = false;
  }

  bool pollOnce(Conditions& pending) {
    std::lock_guard lock(roundMutex_);
    if (stopped_) return false;
    Conditions finished;
    for (auto next = pending.begin(); next != pending.end();) {
      auto condition = next++;
      quietly([&] {
        if ((*condition)()) finished.splice(finished.end(), pending, condition);
      });
    }
    if (finished.empty()) return false;
    quietly([&] { runInBackground([released = std::move(finished)] {}); });
    return true;
  }

  std::mutex mutex_;
  std::condition_variable wakeUp_;
  Conditions added_;
  bool running_ = false, woken_ = false;

  std::mutex roundMutex_;
  bool stopped_ = false;
};

}  // namespace

void runInBackground(std::function<void()> work) { immortal<ThreadPool>().run(std::move(work), false); }

void pollUntil(std::function<bool()> done) { immortal<Poller>().add(std::move(done)); }

void pollSoon() { immortal<Poller>().wake(); }

void stopPolling() { immortal<Poller>().stop(); }

}  // namespace ferry::driver
