// The source of %globaltimer and %clock on a device whose kernels can read no steady counter. Intel's GPUs have only a
// cycle counter, which is defined within one sub-group and whose rate may change.
//
// Such kernels read a word of host memory. A thread copies the host's monotonic clock into it, and runs only while a
// launch that reads it is unfinished. The word is never ahead of the host's clock.
#pragma once

#include <deque>
#include <optional>

#include "driver/memory/memory.h"
#include "driver/stream/sync_point.h"

namespace ferry::driver {

class Timer : public std::enable_shared_from_this<Timer> {
 public:
  explicit Timer(Device& device) : device_(device) {}

  // Keeps the word current from before a launch is queued until it has finished.
  class Reader {
   public:
    explicit Reader(Stream& stream);
    Reader(const Reader&) = delete;
    // The launch is taken to be what has been added to the stream by now.
    ~Reader();

    Address word() const { return timer_.word_->start; }

   private:
    Stream& stream_;
    Timer& timer_;
  };

  // For an exit that leaves kernels running: once this returns, the thread touches nothing of the device's.
  void stop();

 private:
  void publishTime();
  bool tick();

  Device& device_;
  std::mutex mutex_;
  std::optional<Buffer> word_;
  unsigned readers_ = 0;
  std::deque<std::shared_ptr<SyncPoint>> unfinished_;  // The ends of the launches that read the word.
  bool ticking_ = false, stopped_ = false;
};

}  // namespace ferry::driver
