// Runs the work-groups of one dispatch on the host's cores.
#pragma once

#include <sched.h>
#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <list>
#include <thread>
#include <vector>

#include "virtual_gpu/common/fault.h"
#include "virtual_gpu/common/shared_pages.h"

namespace virtual_gpu {

// Starts work-groups in order. A thread whose group takes long starts another beside it, until as many are resident
// as the GPU holds, since the one may be waiting for the other.
//
// A Group is made from the launch and the host thread's own View of memory. `start(number)` begins a work-group, and
// `run(executed)` gives it a turn, adds to the count of instructions, and says whether it has ended.
template <class Launch, class Group, class View>
class Grid {
 public:
  Grid(const Launch& launch, uint64_t groups, uint32_t residentGroups)
      : launch_(launch), groups_(groups), freeSlots_(residentGroups) {}

  void run() {
    const std::shared_lock writing(pagesStayPut());
    work(true);
    for (std::thread& helper : helpers_) helper.join();
    if (stopped_) throw fault_;
  }

  uint64_t instructions() const { return instructions_; }
  uint64_t nanoseconds() const { return nanoseconds_; }

 private:
  // Below this, starting a thread costs more than it saves.
  static constexpr uint64_t kInstructionsBeforeHelp = 20'000;

  static unsigned usableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }

  static uint64_t threadNanoseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
  }

  bool groupsLeft() const { return nextGroup_.load(std::memory_order_relaxed) < groups_; }

  bool startNext(Group& group) {
    const uint64_t number = nextGroup_++;
    if (number < groups_) group.start(number);
    return number < groups_;
  }

  bool takeSlot() {
    uint32_t free = freeSlots_;
    while (free != 0 && !freeSlots_.compare_exchange_weak(free, free - 1)) continue;
    return free != 0;
  }

  void recruit() {
    const uint64_t wanted = std::min<uint64_t>(usableCores() - 1, groups_ - std::min(groups_, nextGroup_.load()));
    try {
      while (helpers_.size() < wanted) helpers_.emplace_back([this] { work(false); });
    } catch (const std::system_error&) {
      return;  // The threads that there are will do.
    }
  }

  void runGroups(bool mayRecruit, uint64_t& executed) {
    View memory;
    std::list<Group> resident;
    for (bool progressed = false; !stopped_;) {
      if (!progressed && groupsLeft() && takeSlot() && !startNext(resident.emplace_back(launch_, memory)))
        resident.pop_back();
      if (resident.empty()) return;
      progressed = false;
      for (auto group = resident.begin(); group != resident.end() && !stopped_;) {
        const bool ended = group->run(executed);
        progressed |= ended;
        group = ended && !startNext(*group) ? resident.erase(group) : std::next(group);
      }
      if (mayRecruit && executed > kInstructionsBeforeHelp) {
        recruit();
        mayRecruit = false;
      }
    }
  }

  void work(bool mayRecruit) {
    _mm_setcsr(_MM_MASK_MASK);  // A thread inherits the application's rounding and flushing.
    const uint64_t start = threadNanoseconds();
    uint64_t executed = 0;
    try {
      runGroups(mayRecruit, executed);
    } catch (const Fault& fault) {
      stop(fault);
    } catch (const std::bad_alloc&) {
      stop({"the host has no memory for a work-group"});
    }
    instructions_ += executed;
    nanoseconds_ += threadNanoseconds() - start;
  }

  void stop(const Fault& fault) {
    if (!stopped_.exchange(true)) fault_ = fault;
  }

  const Launch& launch_;
  const uint64_t groups_;
  std::atomic<uint64_t> nextGroup_ = 0;
  std::atomic<uint32_t> freeSlots_;
  std::atomic<bool> stopped_ = false;
  Fault fault_;
  std::vector<std::thread> helpers_;
  std::atomic<uint64_t> instructions_ = 0;
  std::atomic<uint64_t> nanoseconds_ = 0;
};

}  // namespace virtual_gpu
