#include "ir/analysis/spin_loops.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace ferry::ir {
namespace {

Value withoutCasts(Value value) {
  while (value->op == Op::Bitcast) value = value->operands[0];
  return value;
}

// Whether this is the test of a compare-and-swap loop, which tries again with the value that it found. Such a loop is
// lock-free: a try fails only because another thread's succeeded, so nobody waits.
bool testsRetry(const Instruction& comparison, uint32_t loop) {
  if (comparison.op != Op::Eq && comparison.op != Op::Ne) return false;
  Value found = withoutCasts(comparison.operands[0]), guess = withoutCasts(comparison.operands[1]);
  if (found->op != Op::Atomic) std::swap(found, guess);
  if (found->op != Op::Atomic || found->operands.size() != 3 || withoutCasts(found->operands[2]) != guess) return false;
  if (guess->op != Op::Phi || guess->block->id != loop) return false;
  for (size_t edge = 0; edge < guess->operands.size(); ++edge) {
    if (guess->block->predecessors[edge]->id >= loop && withoutCasts(guess->operands[edge]) != found) return false;
  }
  return true;
}

// The backward slice of a loop's exits: the loop's instructions that they depend on, by data, control or memory.
class ExitSlice {
 public:
  ExitSlice(const ControlFlow& control, uint32_t loop)
      : control_(control), loops_(control.loops()), blocks_(control.function().blocks), loop_(loop) {
    for (uint32_t block : loops_.blocks(loop)) {
      hasFence_ |= blocks_[block]->contains(Op::Fence);
      auto leaves = [&](const Block* next) { return !loops_.contains(loop, next->id); };
      if (std::ranges::none_of(blocks_[block]->successors, leaves)) continue;
      addBranch(block);
      addControlDependences(block);
    }
  }

  bool readsOtherThreads() {
    while (!pending_.empty()) {
      Value value = pending_.back();
      pending_.pop_back();
      const bool isInside = value->block && loops_.contains(loop_, value->block->id);
      if (!isInside || !seenValues_.insert(value).second || testsRetry(*value, loop_)) continue;
      if (isSignal(*value)) return true;
      // A flag may go through shared memory, or through the thread's own, as it does in code built for debugging.
      if (value->op == Op::Load && (value->accesses(Space::Local) || value->accesses(Space::Shared)))
        addStores(value->access.space);
      if (value->op == Op::Phi) {
        for (uint32_t block : control_.syncDependences(value->block->id)) addBranch(block);
      }
      pending_.insert(pending_.end(), value->operands.begin(), value->operands.end());
    }
    return false;
  }

 private:
  // Whether it may give what another thread has written meanwhile. Older code polls with a weak load and a fence.
  bool isSignal(const Instruction& instruction) const {
    const Access& access = instruction.access;
    const bool isShareable = !access.invariant && (access.space == Space::Global || access.space == Space::Shared);
    const bool polls = instruction.op == Op::Load && isShareable && (access.order != Order::Weak || hasFence_);
    // A wait for the timer counts too: otherwise a block's warps would wait one after another.
    const bool readsTimer = instruction.op == Op::CallWithEffects && access.order != Order::Weak;
    return (polls || readsTimer || instruction.op == Op::Atomic) && !access.lockFree;
  }

  void addBranch(uint32_t block) { pending_.push_back(blocks_[block]->terminator()); }

  void addControlDependences(uint32_t first) {
    for (std::vector<uint32_t> next{first}; !next.empty();) {
      const uint32_t block = next.back();
      next.pop_back();
      for (uint32_t branch : control_.controlDependences(block)) {
        if (!loops_.contains(loop_, branch) || !seenBranches_.insert(branch).second) continue;
        addBranch(branch);
        next.push_back(branch);
      }
    }
  }

  // There is no alias analysis: a load depends on each of the loop's stores to its space.
  void addStores(Space space) {
    if (!seenSpaces_.insert(space).second) return;
    for (uint32_t block : loops_.blocks(loop_)) {
      for (Value each : blocks_[block]->instructions) {
        if (each->op != Op::Store || each->access.space != space) continue;
        pending_.push_back(each);
        addControlDependences(block);
      }
    }
  }

  const ControlFlow& control_;
  const Loops& loops_;
  const std::vector<std::unique_ptr<Block>>& blocks_;
  const uint32_t loop_;
  bool hasFence_ = false;
  std::vector<Value> pending_;
  std::unordered_set<Value> seenValues_;
  std::unordered_set<uint32_t> seenBranches_;
  std::unordered_set<Space> seenSpaces_;
};

bool alwaysPassesBarrier(const ControlFlow& control, uint32_t loop) {
  return std::ranges::any_of(control.loops().blocks(loop), [&](uint32_t block) {
    return control.function().blocks[block]->contains(Op::Barrier) && control.runsInEveryIteration(block, loop);
  });
}

}  // namespace

std::vector<uint32_t> findSpinLoops(const ControlFlow& control) {
  std::vector<uint32_t> result;
  for (uint32_t block = 0; block < control.function().blocks.size(); ++block) {
    if (!control.loops().isHeader(block) || alwaysPassesBarrier(control, block)) continue;
    if (ExitSlice(control, block).readsOtherThreads()) result.push_back(block);
  }
  return result;
}

}  // namespace ferry::ir
