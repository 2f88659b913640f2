#pragma once

#include <memory>
#include <vector>

#include "virtual_gpu/xe/device/code.h"
#include "virtual_gpu/xe/isa/thread.h"

namespace xe {

// The threads of a work-group, which take turns. One object serves one group after another.
class WorkGroup {
 public:
  WorkGroup(const Kernel& kernel, Core& core);
  WorkGroup(const WorkGroup&) = delete;
  ~WorkGroup();

  void start(uint64_t number);
  // Gives each thread a turn. Returns whether all have ended.
  bool run(uint64_t& executed);

 private:
  void step(Thread& thread);
  unsigned runAlone(Thread& thread);
  unsigned runFused(Thread& first, Thread& second);

  const Kernel& kernel_;
  Core& core_;
  Group group_;
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace xe
