// Keeps compilation out of the time between two events. Ferry compiles a kernel at its first launch, which a program
// may be timing, and autotuners give up on a kernel that seems to take seconds.
//
// A thread that has recorded a timed event brackets each compilation with timestamps, in that event's stream and in
// every busy one. The time for which all of them stood idle is the stall, and cuEventElapsedTime subtracts it.
#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "driver/stream/sync_point.h"

namespace ferry::driver {

class Stream;

class CompileStalls {
 private:
  struct Bracket {
    std::shared_ptr<SyncPoint> before, after;
  };

 public:
  // The calling thread compiles, or waits for a compilation, for as long as this lives. It counts in the current
  // context.
  class Scope {
   public:
    Scope() noexcept;
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    std::vector<std::shared_ptr<Stream>> streams_;
    std::vector<Bracket> brackets_;  // One for each stream.
  };

  // Where a record stands among the stalls.
  struct Position {
    std::thread::id thread;
    uint64_t stallsBefore = 0;
  };
  Position noteTimedRecord(const Stream& stream) const;

  // How long one thread's compilations held up the work between two of its records. `end` is the later, and finished.
  double millisecondsBetween(Position from, Position to, SyncPoint& end);

 private:
  struct Stall {
    std::thread::id thread;
    std::vector<Bracket> brackets;
  };

  void add(Stall stall);

  std::atomic<uint64_t> count_ = 0;
  std::mutex mutex_;
  std::deque<Stall> latest_;
};

}  // namespace ferry::driver
