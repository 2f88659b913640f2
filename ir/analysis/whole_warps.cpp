#include "ir/analysis/whole_warps.h"

#include <algorithm>
#include <utility>

namespace ferry::ir {
namespace {

// Post-dominators within one iteration: a back edge leads to the end, as an exit does.
Dominators forwardPostDominators(const Function& function) {
  const auto end = static_cast<uint32_t>(function.blocks.size());
  std::vector<Graph::Edge> backwards;
  for (const auto& block : function.blocks) {
    if (block->successors.empty()) backwards.push_back({end, block->id});
    for (const Block* next : block->successors) backwards.push_back({next->id > block->id ? next->id : end, block->id});
  }
  return {Graph(end + 1, backwards), end};
}

class WholeWarps {
 public:
  WholeWarps(const ControlFlow& control, const Uniformity& uniformity)
      : control_(control), uniformity_(uniformity), postDominators_(forwardPostDominators(control.function())) {}

  std::vector<bool> run() {
    const auto& blocks = control_.function().blocks;
    for (const auto& block : blocks) {
      whole_.push_back(uniformity_.hasWholeWarps(block->id) || block->contains(Op::MatrixProduct) ||
                       block->contains(Op::LoadTiles));
    }
    while (std::exchange(changed_, false)) {
      for (const auto& block : blocks | std::views::drop(1)) visit(*block);
      for (const auto& block : blocks | std::views::drop(1) | std::views::reverse) visit(*block);
    }
    return std::move(whole_);
  }

 private:
  void mark(uint32_t block) {
    changed_ |= !whole_[block];
    whole_[block] = true;
  }

  // Whether the lanes that take the edge are all or none.
  bool isWholeEdge(const Block& from, const Block& to) const {
    auto takesAllOrNone = [&](const Block* other) { return other == &to || whole_[other->id]; };
    return whole_[from.id] && (uniformity_.ofBranch(from.id) < Divergence::PerLane ||
                               std::ranges::all_of(from.successors, takesAllOrNone));
  }

  void visit(const Block& block) {
    const std::vector<Block*>& from = block.predecessors;
    if (std::ranges::all_of(from, [&](const Block* each) { return isWholeEdge(*each, block); })) mark(block.id);

    // Blocks that are control equivalent have the same lanes.
    const Loops& loops = control_.loops();
    const uint32_t dominator = control_.dominators().parent(block.id);
    if ((whole_[block.id] || whole_[dominator]) && loops.innermost(dominator) == loops.innermost(block.id) &&
        postDominators_.dominates(block.id, dominator)) {
      mark(block.id);
      mark(dominator);
    }

    // So have a loop's header, its only preheader and its only latch.
    if (whole_[block.id] && loops.isHeader(block.id) && from.size() == 2) {
      for (const Block* each : from) mark(each->id);
    }
  }

  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const Dominators postDominators_;
  std::vector<bool> whole_;
  bool changed_ = true;
};

}  // namespace

std::vector<bool> findWholeWarps(const ControlFlow& control, const Uniformity& uniformity) {
  return WholeWarps(control, uniformity).run();
}

}  // namespace ferry::ir
