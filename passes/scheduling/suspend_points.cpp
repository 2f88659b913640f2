#include "passes/scheduling/suspend_points.h"

#include <algorithm>
#include <utility>

#include "passes/scheduling/convergence.h"

namespace ferry::ir::passes {
namespace {

bool isBarrier(Value instruction) { return instruction->op == Op::Barrier || instruction->op == Op::NamedBarrier; }

class Chooser {
 public:
  Chooser(const ControlFlow& control, const Uniformity& uniformity)
      : control_(control),
        uniformity_(uniformity),
        blocks_(control.function().blocks),
        points_{std::vector<bool>(control.function().instructionCount())},
        holdsPoint_(blocks_.size()),
        suspendsOnBackEdges_(blocks_.size()),
        entersDiverged_(blocks_.size()) {}

  SuspendPoints choose(std::span<const uint32_t> spinLoops) {
    // Lanes that meet from different sites also resume at different sites. If any can, every collective is a point.
    bool meetsAcrossSites = hasDivergentCollective(control_, uniformity_);
    for (Value instruction : control_.function().instructions()) {
      if (!isBarrier(instruction)) continue;
      add(instruction);
      meetsAcrossSites |= splitsWarps(instruction->block->id);
    }
    for (Value instruction : control_.function().instructions()) {
      if (meetsAcrossSites && isWarpCollective(*instruction)) add(instruction);
    }
    for (uint32_t loop : spinLoops) addBackEdges(loop, true);
    do {
      followDivergedWarps();
    } while (addEnclosingLoops());
    return std::move(points_);
  }

 private:
  bool splitsWarps(uint32_t block) const { return uniformity_.ofBlock(block) == Divergence::PerLane; }

  void add(Value instruction) {
    points_.instructions[instruction->id] = true;
    holdsPoint_[instruction->block->id] = true;
  }

  void divergeAfter(uint32_t block) {
    for (const Block* next : blocks_[block]->successors) {
      if (entersDiverged_[next->id]) continue;
      entersDiverged_[next->id] = true;
      pending_.push_back(next->id);
    }
  }

  void addBackEdges(uint32_t loop, bool spins) {
    suspendsOnBackEdges_[loop] = true;
    for (Block* from : blocks_[loop]->predecessors) {
      if (from->id < loop) continue;
      points_.backEdges.push_back({from, blocks_[loop].get(), spins});
      // The lanes that do not take the edge run on ahead, from wherever they diverge from those that do.
      std::vector<uint32_t> branches = control_.allControlDependences(from->id);
      branches.push_back(from->id);
      for (uint32_t branch : branches) {
        if (uniformity_.ofBranch(branch) == Divergence::PerLane) divergeAfter(branch);
      }
    }
  }

  void followDivergedWarps() {
    while (!pending_.empty()) {
      uint32_t block = pending_.back();
      pending_.pop_back();
      bool reconverges = std::ranges::any_of(blocks_[block]->instructions, [&](Value each) {
        if (isWarpCollective(*each)) add(each);
        bool awaitsWholeWarp = isBarrier(each) || (isWarpCollective(*each) && each->operands[0]->is(UINT32_MAX));
        return awaitsWholeWarp && !splitsWarps(block);
      });
      if (!reconverges) divergeAfter(block);
    }
  }

  // A loop with a point in it must suspend in every iteration, or resuming would give it a second entry.
  bool addEnclosingLoops() {
    const Loops& loops = control_.loops();
    bool changed = false;
    for (auto loop = static_cast<uint32_t>(blocks_.size()); loop-- > 0;) {
      if (!loops.isHeader(loop) || suspendsOnBackEdges_[loop]) continue;
      auto isAlwaysPassed = [&](uint32_t block) {
        return holdsPoint_[block] && control_.runsInEveryIteration(block, loop);
      };
      const std::vector<uint32_t>& body = loops.blocks(loop);
      bool hasPoint =
          std::ranges::any_of(body, [&](uint32_t block) { return holdsPoint_[block] || suspendsOnBackEdges_[block]; });
      if (!hasPoint || std::ranges::any_of(body, isAlwaysPassed)) continue;
      addBackEdges(loop, false);
      changed = true;
    }
    return changed;
  }

  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const std::vector<std::unique_ptr<Block>>& blocks_;
  SuspendPoints points_;
  std::vector<bool> holdsPoint_, suspendsOnBackEdges_, entersDiverged_;  // By block.
  std::vector<uint32_t> pending_;
};

}  // namespace

SuspendPoints chooseSuspendPoints(const ControlFlow& control, const Uniformity& uniformity,
                                  std::span<const uint32_t> spinLoops) {
  return Chooser(control, uniformity).choose(spinLoops);
}

}  // namespace ferry::ir::passes
