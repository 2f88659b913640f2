// A stream's side of dynamic parallelism. CUDA 12 lets a child start after its parent has ended, so the host can run
// it.
//
// After a grid that may have launched work, a host step reads what it wrote down (abi/child_grids.h), and runs that
// depth first: each child with all its descendants, in the order of launch, and the tail launches last. The stream's
// later work waits for the step, as it must for a parent that is not complete.
#pragma once

#include <deque>

#include "abi/child_grids.h"
#include "driver/kernel/launch.h"

namespace ferry::driver {

class ChildGrids : public std::enable_shared_from_this<ChildGrids> {
 public:
  // The stream's. It is replaced when the context's limits have changed.
  static std::shared_ptr<ChildGrids> of(Stream& stream);
  ChildGrids(Context& context, const FerryChildren& header);

  Address address() const { return memory_.start; }
  // `dispatch` queues a grid of the module, which writes to address().
  void queueParent(Stream& stream, std::shared_ptr<Module> module, const std::function<void()>& dispatch);

 private:
  void runDescendants(Module& module);
  // Of the grid that has just ended.
  std::vector<Launch> takeChildren(Module& module);

  const FerryChildren header_;
  const Buffer memory_;
  const std::shared_ptr<Stream> stream_;  // That the descendants run in. The program cannot see it.
  std::mutex queueing_;
};

}  // namespace ferry::driver
