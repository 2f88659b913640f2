#include "passes/scheduling/suspend_points.h"

#include <algorithm>
#include <utility>

#include "passes/scheduling/convergence.h"

namespace ferry::ir::passes {
namespace {

bool isBarrier(Value instruction) { return instruction->op == Op::Barrier || instruction->op == Op::NamedBarrier; }

class CutChooser {
 public:
  CutChooser(const ControlFlow& control, const Uniformity& uniformity)
      : control_(control),
        uniformity_(uniformity),
        blocks_(control.function().blocks),
        cuts_{std::vector<bool>(control.function().instructionCount())},
        holdsCut_(blocks_.size()),
        isCutLoop_(blocks_.size()),
        entersScattered_(blocks_.size()) {}

  SuspendPoints choose(std::span<const uint32_t> spinLoops) {
    // Lanes that can meet at different places are not together afterwards, so nothing is known of them anywhere.
    bool meetApart = hasDivergentCollective(control_, uniformity_);
    for (Value instruction : control_.function().instructions()) {
      if (!isBarrier(instruction)) continue;
      cut(instruction);
      meetApart |= splitsWarps(instruction->block->id);
    }
    for (Value instruction : control_.function().instructions()) {
      if (meetApart && isWarpCollective(*instruction)) cut(instruction);
    }
    for (uint32_t loop : spinLoops) cutLoop(loop, true);
    do {
      followScatteredWarps();
    } while (cutEnclosingLoops());
    return std::move(cuts_);
  }

 private:
  bool splitsWarps(uint32_t block) const { return uniformity_.ofBlock(block) == Divergence::PerLane; }

  void cut(Value instruction) {
    cuts_.instructions[instruction->id] = true;
    holdsCut_[instruction->block->id] = true;
  }

  void scatterAfter(uint32_t block) {
    for (const Block* next : blocks_[block]->successors) {
      if (entersScattered_[next->id]) continue;
      entersScattered_[next->id] = true;
      pending_.push_back(next->id);
    }
  }

  void cutLoop(uint32_t loop, bool spins) {
    isCutLoop_[loop] = true;
    for (Block* from : blocks_[loop]->predecessors) {
      if (from->id < loop) continue;
      cuts_.backEdges.push_back({from, blocks_[loop].get(), spins});
      // The lanes that do not take the edge run on ahead, from wherever they part from those that do.
      std::vector<uint32_t> branches = control_.allControlDependences(from->id);
      branches.push_back(from->id);
      for (uint32_t branch : branches) {
        if (uniformity_.ofBranch(branch) == Divergence::PerLane) scatterAfter(branch);
      }
    }
  }

  void followScatteredWarps() {
    while (!pending_.empty()) {
      uint32_t block = pending_.back();
      pending_.pop_back();
      bool gathered = std::ranges::any_of(blocks_[block]->instructions, [&](Value each) {
        if (isWarpCollective(*each)) cut(each);
        bool awaitsWholeWarp = isBarrier(each) || (isWarpCollective(*each) && each->operands[0]->is(UINT32_MAX));
        return awaitsWholeWarp && !splitsWarps(block);
      });
      if (!gathered) scatterAfter(block);
    }
  }

  // A loop with a cut in it must have no way round that avoids all cuts, or it would gain a second entry.
  bool cutEnclosingLoops() {
    const Loops& loops = control_.loops();
    bool changed = false;
    for (auto loop = static_cast<uint32_t>(blocks_.size()); loop-- > 0;) {
      if (!loops.isHeader(loop) || isCutLoop_[loop]) continue;
      auto isAlwaysPassed = [&](uint32_t block) {
        return holdsCut_[block] && std::ranges::all_of(blocks_[loop]->predecessors, [&](const Block* from) {
                 return from->id < loop || control_.dominators().dominates(block, from->id);
               });
      };
      const std::vector<uint32_t>& body = loops.blocks(loop);
      bool hasCut = std::ranges::any_of(body, [&](uint32_t block) { return holdsCut_[block] || isCutLoop_[block]; });
      if (!hasCut || std::ranges::any_of(body, isAlwaysPassed)) continue;
      cutLoop(loop, false);
      changed = true;
    }
    return changed;
  }

  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const std::vector<std::unique_ptr<Block>>& blocks_;
  SuspendPoints cuts_;
  std::vector<bool> holdsCut_, isCutLoop_, entersScattered_;  // By block.
  std::vector<uint32_t> pending_;
};

}  // namespace

SuspendPoints chooseSuspendPoints(const ControlFlow& control, const Uniformity& uniformity,
                                  std::span<const uint32_t> spinLoops) {
  return CutChooser(control, uniformity).choose(spinLoops);
}

}  // namespace ferry::ir::passes
