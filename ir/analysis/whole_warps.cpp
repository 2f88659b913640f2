#include "ir/analysis/whole_warps.h"

#include <algorithm>
#include <utility>

namespace ferry::ir {
namespace {

// Post-dominators within one iteration: a back edge leads to its loop's exits instead.
Dominators forwardPostDominators(const ControlFlow& control) {
  const auto& blocks = control.function().blocks;
  const auto end = static_cast<uint32_t>(blocks.size());
  std::vector<Graph::Edge> backwards;
  auto leave = [&](uint32_t loop, uint32_t latch) {
    for (uint32_t inside : control.loops().blocks(loop)) {
      for (const Block* next : blocks[inside]->successors) {
        if (!control.loops().contains(loop, next->id)) backwards.push_back({next->id, latch});
      }
    }
  };
  for (const auto& block : blocks) {
    if (block->successors.empty()) backwards.push_back({end, block->id});
    for (const Block* next : block->successors) {
      if (next->id > block->id) {
        backwards.push_back({next->id, block->id});
      } else {
        leave(next->id, block->id);
      }
    }
  }
  return {Graph(end + 1, backwards), end};
}

class WholeWarps {
 public:
  WholeWarps(const ControlFlow& control, const Uniformity& uniformity)
      : control_(control), uniformity_(uniformity), postDominators_(forwardPostDominators(control)) {}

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
    uint32_t dominator = control_.dominators().parent(block.id);
    while (!loops.contains(loops.innermost(dominator), block.id)) dominator = control_.dominators().parent(dominator);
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
