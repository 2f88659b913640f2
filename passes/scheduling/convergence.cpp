#include "passes/scheduling/convergence.h"

#include <algorithm>
#include <cstring>
#include <queue>
#include <unordered_set>
#include <utility>

namespace ferry::ir::passes {
namespace {

bool holds(const Block& block, Op op) { return std::ranges::count(block.instructions, op, &Instruction::op) > 0; }

// The lanes that miss one collective, and where they may go.
class CollectiveCheck {
 public:
  CollectiveCheck(const ControlFlow& control, const Uniformity& uniformity, const Instruction& collective)
      : control_(control), uniformity_(uniformity), collective_(collective), home_(collective.block->id) {
    unsearched_.push(home_);
  }

  bool mayMeetElsewhere() {
    std::vector<uint32_t> controlDependences = control_.allControlDependences(home_);
    auto diverges = [&](uint32_t block) { return uniformity_.ofBranch(block) == Divergence::PerLane; };
    // Once lanes that are both bound for the collective have parted, even a uniform branch can divert some.
    bool isSplit = std::ranges::any_of(controlDependences, [&](uint32_t from) {
      return diverges(from) &&
             std::ranges::count_if(control_.successors()[from], [&](uint32_t to) { return leadsHome(from, to); }) > 1;
    });
    std::vector<uint32_t> strays;
    for (uint32_t from : controlDependences) {
      if (!isSplit && !diverges(from)) continue;
      std::ranges::copy_if(control_.successors()[from], std::back_inserter(strays),
                           [&](uint32_t to) { return !leadsHome(from, to); });
    }
    return findsPartner(std::move(strays));
  }

 private:
  bool goesRound(uint32_t from, uint32_t to) const { return to <= from && control_.loops().contains(to, home_); }

  // Whether the collective is reached from this block without going round a loop that holds it. The search goes back
  // only as far as a way from the block can: a kernel may have thousands of collectives.
  bool isBeforeHome(uint32_t block) {
    const Loops& loops = control_.loops();
    uint32_t earliest = block;
    for (uint32_t loop = loops.innermost(block); !loops.contains(loop, home_); loop = loops.parent(loop))
      earliest = loop;
    while (!unsearched_.empty() && unsearched_.top() >= earliest) {
      uint32_t to = unsearched_.top();
      unsearched_.pop();
      for (const Block* from : control_.function().blocks[to]->predecessors) {
        if (!goesRound(from->id, to) && beforeHome_.insert(from->id).second) unsearched_.push(from->id);
      }
    }
    return beforeHome_.contains(block);
  }

  // Whether a lane that takes this edge is still in time for the collective: in this turn of its loop or, if it has
  // passed it, in the next.
  bool leadsHome(uint32_t from, uint32_t to) {
    if (isBeforeHome(from)) return !goesRound(from, to) && (to == home_ || isBeforeHome(to));
    uint32_t loop = control_.loops().innermost(home_);
    while (!control_.loops().contains(loop, from)) loop = control_.loops().parent(loop);
    return control_.loops().contains(loop, to);
  }

  bool findsPartner(std::vector<uint32_t> pending) const {
    std::unordered_set<uint32_t> seen;
    while (!pending.empty()) {
      uint32_t block = pending.back();
      pending.pop_back();
      if (!seen.insert(block).second) continue;
      const std::vector<Value>& instructions = control_.function().blocks[block]->instructions;
      // A lane that gets to a barrier first will never be the partner.
      auto stop =
          std::ranges::find_if(instructions, [&](Value each) { return each->op == Op::Barrier || mayMatch(*each); });
      if (stop == instructions.end()) {
        pending.insert(pending.end(), control_.successors()[block].begin(), control_.successors()[block].end());
      } else if ((*stop)->op != Op::Barrier) {
        return true;
      }
    }
    return false;
  }

  bool mayMatch(const Instruction& other) const {
    if (!areOfOneKind(collective_, other)) return false;
    Value mask = collective_.operands[0], otherMask = other.operands[0];
    return mask == otherMask || !mask->isConstant() || !otherMask->isConstant();
  }

  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const Instruction& collective_;
  const uint32_t home_;
  std::unordered_set<uint32_t> beforeHome_;
  std::priority_queue<uint32_t> unsearched_;
};

Value withoutCasts(Value value) {
  while (value->op == Op::Bitcast) value = value->operands[0];
  return value;
}

// Whether this is the test of a loop that tries a compare and exchange again with the value that it found. Such a try
// fails only because another thread's succeeded, so nobody waits.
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

// Whether leaving the loop depends on what it reads from other threads.
bool waitsOnMemory(const ControlFlow& control, uint32_t loop) {
  const Loops& loops = control.loops();
  const auto& blocks = control.function().blocks;
  std::vector<Value> pending;
  auto dependsOnBranches = [&](const std::vector<uint32_t>& branches) {
    for (uint32_t block : branches) pending.push_back(blocks[block]->terminator());
  };
  std::unordered_set<uint32_t> reached;
  auto dependsOnReaching = [&](uint32_t block) {
    for (std::vector<uint32_t> next{block}; !next.empty();) {
      block = next.back();
      next.pop_back();
      for (uint32_t controller : control.controlDependences(block)) {
        if (!loops.contains(loop, controller) || !reached.insert(controller).second) continue;
        dependsOnBranches({controller});
        next.push_back(controller);
      }
    }
  };
  bool hasFence = false;
  for (uint32_t block : loops.blocks(loop)) {
    hasFence |= holds(*blocks[block], Op::Fence);
    if (std::ranges::all_of(blocks[block]->successors, [&](Block* next) { return loops.contains(loop, next->id); }))
      continue;
    dependsOnBranches({block});
    dependsOnReaching(block);
  }

  std::unordered_set<Value> seen;
  std::unordered_set<Space> loadedSpaces;
  while (!pending.empty()) {
    Value value = pending.back();
    pending.pop_back();
    if (!value->block || !loops.contains(loop, value->block->id) || !seen.insert(value).second ||
        testsRetry(*value, loop))
      continue;
    const Access& access = value->access;
    bool isShareable = !access.invariant && (access.space == Space::Global || access.space == Space::Shared);
    bool isSignal =
        value->op == Op::Atomic || (value->op == Op::Load && isShareable && (access.order != Order::Weak || hasFence));
    if (isSignal && !access.lockFree) return true;
    // A flag may go through shared memory, or through the thread's own, as it does in code built for debugging.
    if (value->op == Op::Load && (access.space == Space::Local || access.space == Space::Shared) &&
        loadedSpaces.insert(access.space).second) {
      for (uint32_t block : loops.blocks(loop)) {
        for (Value each : blocks[block]->instructions) {
          if (each->op != Op::Store || each->access.space != access.space) continue;
          pending.push_back(each);
          dependsOnReaching(block);
        }
      }
    }
    if (value->op == Op::Phi) dependsOnBranches(control.syncDependences(value->block->id));
    pending.insert(pending.end(), value->operands.begin(), value->operands.end());
  }
  return false;
}

// Every turn of such a loop lets the rest of the block run.
bool passesBarrier(const ControlFlow& control, uint32_t loop) {
  const auto& blocks = control.function().blocks;
  return std::ranges::any_of(control.loops().blocks(loop), [&](uint32_t block) {
    auto isPassed = [&](Block* from) { return from->id < loop || control.dominators().dominates(block, from->id); };
    return holds(*blocks[block], Op::Barrier) && std::ranges::all_of(blocks[loop]->predecessors, isPassed);
  });
}

}  // namespace

bool isWarpCollective(const Instruction& instruction) {
  Op op = instruction.op;
  return op == Op::Shuffle || op == Op::Ballot || op == Op::WarpSync || op == Op::CallCollective;
}

bool areOfOneKind(const Instruction& a, const Instruction& b) {
  return a.op == b.op && (a.op != Op::CallCollective || std::strcmp(a.callee, b.callee) == 0);
}

bool hasDivergentBarrier(const ControlFlow& control, const Uniformity& uniformity) {
  return std::ranges::any_of(control.function().blocks, [&](const auto& block) {
    return holds(*block, Op::NamedBarrier) ||
           (uniformity.ofBlock(block->id) != Divergence::Uniform && holds(*block, Op::Barrier));
  });
}

std::vector<bool> blocksBeforeBarriers(const ControlFlow& control) {
  std::vector<bool> result;
  for (const auto& block : control.function().blocks) result.push_back(holds(*block, Op::Barrier));
  markReachable(reversed(control.successors()), result);
  return result;
}

std::vector<uint32_t> findEarlyExits(const ControlFlow& control, const Uniformity& uniformity) {
  const std::vector<bool> beforeBarrier = blocksBeforeBarriers(control);
  std::vector<uint32_t> result;
  for (uint32_t block = 0; block < beforeBarrier.size(); ++block) {
    bool isUniform = std::max(uniformity.ofBranch(block), uniformity.ofBlock(block)) == Divergence::Uniform;
    bool matters = std::ranges::any_of(control.successors()[block], [&](uint32_t next) { return beforeBarrier[next]; });
    if (control.hasEarlyExit(block) && !isUniform && matters) result.push_back(block);
  }
  return result;
}

bool hasDivergentCollective(const ControlFlow& control, const Uniformity& uniformity) {
  for (const auto& block : control.function().blocks) {
    if (uniformity.ofBlock(block->id) < Divergence::PerLane) continue;
    std::vector<Value> checked;
    for (Value each : block->instructions) {
      if (!isWarpCollective(*each)) continue;
      Value mask = each->operands[0];
      auto isAlike = [&](Value other) { return areOfOneKind(*each, *other) && other->operands[0] == mask; };
      if ((mask->op == Op::ActiveMask && mask->block == block.get()) || std::ranges::any_of(checked, isAlike)) continue;
      if (CollectiveCheck(control, uniformity, *each).mayMeetElsewhere()) return true;
      checked.push_back(each);
    }
  }
  return false;
}

std::vector<uint32_t> findSpinLoops(const ControlFlow& control) {
  std::vector<uint32_t> result;
  for (uint32_t block = 0; block < control.function().blocks.size(); ++block) {
    if (control.loops().isHeader(block) && !passesBarrier(control, block) && waitsOnMemory(control, block))
      result.push_back(block);
  }
  return result;
}

bool spinsAsOneWarp(uint32_t loop, const Uniformity& uniformity) {
  return uniformity.ofBlock(loop) < Divergence::PerLane;
}

}  // namespace ferry::ir::passes
