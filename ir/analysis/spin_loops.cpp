#include "ir/analysis/spin_loops.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "ir/fold.h"

namespace ferry::ir {
namespace {

constexpr unsigned kOperandDepth = 6;

Value withoutCasts(Value value) {
  while (value->op == Op::Bitcast) value = value->operands[0];
  return value;
}

// Whether it compares what a compare-and-swap found with what that expected, in a loop that next expects what it found.
bool testsSwap(const Instruction& comparison, uint32_t loop) {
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

// The value's bits when the two sides of an Eq or Ne are equal, if that decides them.
std::optional<uint64_t> valueIfEqual(Value value, const Instruction& comparison, unsigned depth) {
  if (value == &comparison) return comparison.op == Op::Eq;
  if (value->isConstant()) return value->immediate;
  if (depth == 0 || value->op == Op::Phi) return std::nullopt;
  std::vector<uint64_t> known;
  for (Value operand : value->operands) {
    const std::optional<uint64_t> bits = valueIfEqual(operand, comparison, depth - 1);
    if (!bits) continue;
    if (value->type == kBool && value->op == (*bits ? Op::Or : Op::And)) return bits;
    known.push_back(*bits);
  }
  return known.size() == value->operands.size() ? evaluate(*value, known) : std::nullopt;
}

// Whether two addresses are computed in the same way.
bool isSameAddress(Value a, Value b, unsigned depth) {
  auto same = [&](Value x, Value y) { return isSameAddress(x, y, depth - 1); };
  return a == b || (depth > 0 && a->block && a->op == b->op && a->op != Op::Phi && a->immediate == b->immediate &&
                    a->access == b->access && std::ranges::equal(a->operands, b->operands, same));
}

// The backward slice of a loop's exits: the loop's instructions that they depend on, by data, control or memory.
class ExitSlice {
 public:
  ExitSlice(const ControlFlow& control, uint32_t loop)
      : control_(control), loops_(control.loops()), blocks_(control.function().blocks), loop_(loop) {
    for (uint32_t block : loops_.blocks(loop)) {
      hasFence_ |= blocks_[block]->contains(Op::Fence);
      std::ranges::copy_if(blocks_[block]->instructions, std::back_inserter(stores_),
                           [](Value each) { return each->op == Op::Store; });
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
      if (!isInside || !seenValues_.insert(value).second || isRetryTest(*value)) continue;
      if (isSignal(*value)) return true;
      if (value->op == Op::Load) addStoresFor(*value);
      if (value->op == Op::Phi) {
        for (uint32_t block : control_.syncDependences(value->block->id)) addBranch(block);
      }
      pending_.insert(pending_.end(), value->operands.begin(), value->operands.end());
    }
    return false;
  }

 private:
  // Whether it is the test of a loop that tries a compare-and-swap again until that succeeds. Such a loop is lock-free:
  // a try fails only because another thread's succeeded, so nobody waits.
  bool isRetryTest(const Instruction& comparison) const {
    return testsSwap(comparison, loop_) && std::ranges::any_of(loops_.blocks(loop_), [&](uint32_t id) {
             const Block& block = *blocks_[id];
             if (block.terminator()->op != Op::Branch || !control_.runsInEveryIteration(id, loop_)) return false;
             const std::optional<uint64_t> taken =
                 valueIfEqual(block.terminator()->operands[0], comparison, kOperandDepth);
             return taken && !loops_.contains(loop_, block.successors[!*taken]->id);
           });
  }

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

  // A flag may pass through memory, as it does in code built for debugging. There is no alias analysis, so a load of
  // local or shared memory depends on each of the loop's stores there. One of global memory depends only on those to
  // its own address: otherwise most loops that have an atomic would seem to spin.
  void addStoresFor(const Instruction& load) {
    const bool isGlobal = load.accesses(Space::Global);
    if (load.access.invariant || (!isGlobal && !seenSpaces_.insert(load.access.space).second)) return;
    for (Value store : stores_) {
      if (store->access.space != load.access.space) continue;
      if (isGlobal && (store->access.offset != load.access.offset ||
                       !isSameAddress(store->operands[0], load.operands[0], kOperandDepth)))
        continue;
      pending_.push_back(store);
      addControlDependences(store->block->id);
    }
  }

  const ControlFlow& control_;
  const Loops& loops_;
  const std::vector<std::unique_ptr<Block>>& blocks_;
  const uint32_t loop_;
  bool hasFence_ = false;
  std::vector<Value> stores_, pending_;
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
