// barrier.cluster, for a cluster of one block. A thread may work between arriving and waiting, so a block's barrier
// will not do. It is an mbarrier that expects every thread, and that threads leave when they exit.
#pragma once

#include "ir/builder.h"

namespace ferry::frontend {

class ClusterBarrier {
 public:
  explicit ClusterBarrier(ir::Builder& prologue);

  void arrive(ir::Builder& builder) const;
  void wait(ir::Builder& builder) const;
  // For when the whole kernel has been lowered.
  void leaveAtExits(ir::Function& function) const;

 private:
  uint32_t address_;
  ir::Variable lastParity_;  // Of the phase in which the thread last arrived.
};

}  // namespace ferry::frontend
