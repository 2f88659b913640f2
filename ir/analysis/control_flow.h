#pragma once

#include <vector>

#include "ir/analysis/dominators.h"
#include "ir/analysis/loops.h"

namespace ferry::ir {

// Dominators, loops, control dependences and sync dependences of a function that has reached Stage::Exiting.
//
// An *early exit* is an edge after which a thread does nothing but exit or trap. Such edges are left out of control
// dependence: what follows `if (i >= n) return;` is as convergent as what went before, for the threads that remain.
class ControlFlow {
 public:
  // What is left for a thread to do from a block on: some work; nothing but end, on some path by a trap; or nothing
  // but exit. The order matters: a block's tail is at most the least of its successors'.
  enum class Tail : uint8_t { Works, Traps, Exits };

  explicit ControlFlow(const Function& function);

  const Function& function() const { return function_; }
  const Loops& loops() const { return loops_; }
  const Dominators& dominators() const { return dominators_; }
  const Graph& successors() const { return successors_; }  // Without the early exits.
  bool hasEarlyExit(uint32_t block) const {
    return successors_[block].size() < function_.blocks[block]->successors.size();
  }

  // Whether the block dominates each of the loop's latches.
  bool runsInEveryIteration(uint32_t block, uint32_t loop) const;
  // Whether a thread may trap from here on, having done nothing else.
  bool mayTrapAtOnce(uint32_t block) const { return tails_[block] == Tail::Traps; }
  // The immediate one. It is past the last block's id if it is the end of the kernel.
  uint32_t postDominator(uint32_t block) const { return postDominators_.parent(block); }

  // The blocks whose branch decides directly whether this one runs: its post-dominance frontier.
  Graph::Nodes controlDependences(uint32_t block) const { return controlDependences_[block]; }
  // Their transitive closure within `loop`.
  std::vector<uint32_t> allControlDependences(uint32_t block, uint32_t loop = Loops::kNone) const;
  // The blocks whose branch can decide by which edge a thread enters this one, so that its phis diverge if that branch
  // does. Only for a block with phis.
  const std::vector<uint32_t>& syncDependences(uint32_t block) const { return syncDependences_[block]; }

 private:
  Graph withExitsAtLatches() const;
  void findSyncDependences(const Block& join, bool byBackEdges);

  const Function& function_;
  const Dominators dominators_;
  const Loops loops_;
  const std::vector<Tail> tails_;
  const Graph successors_;
  const Dominators postDominators_;
  const Graph controlDependences_;
  NodeLists syncDependences_;
};

}  // namespace ferry::ir
