// What the threads of a work-group share.
#pragma once

#include <vector>

#include "virtual_gpu/xe/device/launch.h"
#include "virtual_gpu/xe/isa/data_cache.h"

namespace xe {

class Barrier {
 public:
  void reset() { *this = {}; }
  uint64_t phase() const { return phase_; }

  // Returns the phase that will begin when all have signalled. With no count, that is all that are still running.
  uint64_t signal(std::optional<uint32_t> expected, uint32_t liveThreads) {
    const uint64_t next = phase_ + 1;
    expected_ = expected;
    ++arrived_;
    releaseIfFull(liveThreads);
    return next;
  }

  void releaseIfFull(uint32_t liveThreads) {
    if (arrived_ == 0 || arrived_ < expected_.value_or(liveThreads)) return;
    arrived_ = 0;
    ++phase_;
  }

 private:
  uint64_t phase_ = 0;
  uint32_t arrived_ = 0;
  std::optional<uint32_t> expected_;
};

struct Group {
  // Memory and registers start with this, and then keep what their last user left.
  static constexpr std::byte kJunk{0xa5};

  Group(const Launch& launch, MemoryView& memory)
      : launch(launch), memory(memory), cache(memory), shared(launch.sharedBytes, kJunk) {}

  void start() {
    barrier.reset();
    cache.invalidate();
    liveThreads = launch.threads;
  }

  const Launch& launch;
  MemoryView& memory;
  DataCache cache;
  std::vector<std::byte> shared;  // SLM.
  Barrier barrier;
  uint32_t liveThreads = 0;
};

}  // namespace xe
