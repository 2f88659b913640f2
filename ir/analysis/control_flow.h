#pragma once

#include <vector>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"

namespace ferry::ir {

// What a thread does from a block on. An idle thread does nothing but exit; one that traps may also be idle instead.
enum class Tail : uint8_t { Busy, Traps, Idle };

// Which branches decide what. The function is reducible and sorted, and every block can reach an exit.
//
// A thread that takes a *parting* edge does nothing more, unless it traps. Such edges are left out of control
// dependence: what follows `if (i >= n) return;` is as convergent as what went before, for the threads that remain.
class ControlFlow {
 public:
  explicit ControlFlow(const Function& function);

  const Function& function() const { return function_; }
  const Loops& loops() const { return loops_; }
  const Dominators& dominators() const { return dominators_; }
  const Graph& successors() const { return staying_; }  // Without the parting edges.
  bool hasEarlyExit(uint32_t block) const {
    return staying_[block].size() < function_.blocks[block]->successors.size();
  }

  // Whether a thread may trap from here on, having done nothing else.
  bool mayTrapAtOnce(uint32_t block) const { return tails_[block] == Tail::Traps; }
  // Past the last block's id if it is the end of the kernel.
  uint32_t postDominator(uint32_t block) const { return postDominators_.parent(block); }

  // The blocks whose branch decides directly whether this one runs.
  Graph::Nodes controlDependences(uint32_t block) const { return controlDependences_[block]; }
  // With theirs in turn; only those inside `loop`.
  std::vector<uint32_t> allControlDependences(uint32_t block, uint32_t loop = Loops::kNone) const;
  // The blocks whose branch can decide by which edge a thread enters this one. Only for a block with phis.
  const std::vector<uint32_t>& syncDependences(uint32_t block) const { return syncDependences_[block]; }

 private:
  void findSyncDependences(const Block& join, bool byBackEdges);

  const Function& function_;
  const Dominators dominators_;
  const Loops loops_;
  const std::vector<Tail> tails_;
  const Graph staying_;
  const Dominators postDominators_;
  const Graph controlDependences_;
  NodeLists syncDependences_;
};

}  // namespace ferry::ir
