#include "passes/scheduling/convergence.h"

#include <algorithm>
#include <cstring>
#include <queue>
#include <unordered_set>
#include <utility>

namespace ferry::ir::passes {
namespace {

// Follows the lanes that branch past one collective, to see whether they can arrive at another that matches it. If so,
// PTX makes the two meet, which lock step does not. The collective's block is called *home*.
class CollectiveCheck {
 public:
  CollectiveCheck(const ControlFlow& control, const Uniformity& uniformity, const Instruction& collective)
      : control_(control), uniformity_(uniformity), collective_(collective), home_(collective.block->id) {
    unsearched_.push(home_);
  }

  bool mayMeetElsewhere() {
    std::vector<uint32_t> branches = control_.allControlDependences(home_);
    auto diverges = [&](uint32_t block) { return uniformity_.ofBranch(block) == Divergence::PerLane; };
    // Once lanes that are all bound for the collective have diverged, even a uniform branch can divert just some.
    bool isSplit = std::ranges::any_of(branches, [&](uint32_t from) {
      return diverges(from) &&
             std::ranges::count_if(control_.successors()[from], [&](uint32_t to) { return leadsHome(from, to); }) > 1;
    });
    std::vector<uint32_t> diverted;
    for (uint32_t from : branches) {
      if (!isSplit && !diverges(from)) continue;
      std::ranges::copy_if(control_.successors()[from], std::back_inserter(diverted),
                           [&](uint32_t to) { return !leadsHome(from, to); });
    }
    return findsPartner(std::move(diverted));
  }

 private:
  bool isBackEdgeAroundHome(uint32_t from, uint32_t to) const {
    return to <= from && control_.loops().contains(to, home_);
  }

  // Whether the collective is reached from this block without going round a loop that holds it. The search goes back
  // only as far as a path from the block can: a kernel may have thousands of collectives.
  bool isBeforeHome(uint32_t block) {
    const Loops& loops = control_.loops();
    uint32_t earliest = block;
    for (uint32_t loop = loops.innermost(block); !loops.contains(loop, home_); loop = loops.parent(loop))
      earliest = loop;
    while (!unsearched_.empty() && unsearched_.top() >= earliest) {
      uint32_t to = unsearched_.top();
      unsearched_.pop();
      for (const Block* from : control_.function().blocks[to]->predecessors) {
        if (!isBackEdgeAroundHome(from->id, to) && beforeHome_.insert(from->id).second) unsearched_.push(from->id);
      }
    }
    return beforeHome_.contains(block);
  }

  // Whether a lane that takes this edge is still in time for the collective: in this iteration of its loop or, if it
  // has passed it, in the next.
  bool leadsHome(uint32_t from, uint32_t to) {
    if (isBeforeHome(from)) return !isBackEdgeAroundHome(from, to) && (to == home_ || isBeforeHome(to));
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

}  // namespace

// Those are the convergent instructions that have a mask.
bool isWarpCollective(const Instruction& instruction) {
  return instruction.has(kConvergent) && instruction.op != Op::NamedBarrier && !instruction.operands.empty();
}

bool areOfOneKind(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.type == b.type && a.immediate == b.immediate &&
         std::ranges::equal(a.operands, b.operands, {}, &Instruction::type, &Instruction::type) &&
         (a.op != Op::CallCollective || std::strcmp(a.callee, b.callee) == 0);
}

bool hasDivergentBarrier(const ControlFlow& control, const Uniformity& uniformity, Divergence tolerated) {
  return std::ranges::any_of(control.function().blocks, [&](const auto& block) {
    return block->contains(Op::NamedBarrier) ||
           (uniformity.ofBlock(block->id) > tolerated && block->contains(Op::Barrier));
  });
}

bool hasDivergentCollective(const ControlFlow& control, const Uniformity& uniformity) {
  for (const auto& block : control.function().blocks) {
    if (uniformity.ofBlock(block->id) < Divergence::PerLane) continue;
    std::vector<Value> checked;
    for (Value each : block->instructions) {
      // PTX demands that a warp runs these from one site.
      if (!isWarpCollective(*each) || each->op == Op::MatrixProduct || each->op == Op::LoadTiles) continue;
      Value mask = each->operands[0];
      auto isAlike = [&](Value other) { return areOfOneKind(*each, *other) && other->operands[0] == mask; };
      if ((mask->op == Op::ActiveMask && mask->block == block.get()) || std::ranges::any_of(checked, isAlike)) continue;
      if (CollectiveCheck(control, uniformity, *each).mayMeetElsewhere()) return true;
      checked.push_back(each);
    }
  }
  return false;
}

bool mayStarveItsWarp(const ControlFlow& control, const Uniformity& uniformity, uint32_t spinLoop) {
  if (uniformity.ofBlock(spinLoop) < Divergence::PerLane) return false;
  const auto& blocks = control.function().blocks;
  auto acts = [](Value each) {
    return each->has(kEffects | kConvergent) && !each->has(kTerminator) && each->op != Op::Fence;
  };
  // A back end may thread jumps, and so move a critical section out of the loop, to where its lanes would be held up.
  for (uint32_t block : control.loops().blocks(spinLoop)) {
    if (!control.runsInEveryIteration(block, spinLoop) && std::ranges::any_of(blocks[block]->instructions, acts))
      return true;
  }

  // Where the lanes that are held up may be: they have left the loop, or have branched past it.
  std::vector<uint32_t> branches = control.loops().blocks(spinLoop), pending;
  std::ranges::copy_if(control.allControlDependences(spinLoop), std::back_inserter(branches),
                       [&](uint32_t branch) { return uniformity.ofBranch(branch) == Divergence::PerLane; });
  for (uint32_t branch : branches) {
    for (uint32_t next : blocks[branch]->successors | std::views::transform(&Block::id)) {
      const bool isOnWayIn = next > branch && control.dominators().dominates(next, spinLoop);
      if (!isOnWayIn && !control.loops().contains(spinLoop, next)) pending.push_back(next);
    }
  }

  for (std::unordered_set<uint32_t> seen; !pending.empty();) {
    const Block& block = *blocks[pending.back()];
    pending.pop_back();
    if (!seen.insert(block.id).second) continue;
    if (auto first = std::ranges::find_if(block.instructions, acts); first != block.instructions.end()) {
      if ((*first)->op != Op::Barrier) return true;
    } else if (block.terminator()->op == Op::Trap) {
      return true;
    } else {
      for (const Block* next : block.successors) pending.push_back(next->id);
    }
  }
  return false;
}

}  // namespace ferry::ir::passes
