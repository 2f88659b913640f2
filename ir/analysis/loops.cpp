#include "ir/analysis/loops.h"

namespace ferry::ir {

Loops::Loops(const Function& function)
    : innermost_(function.blocks.size(), kNone),
      parent_(function.blocks.size(), kNone),
      noUnroll_(function.blocks.size()),
      blocks_(function.blocks.size()) {
  // Inner loops come later in the order, so they are found first.
  for (const auto& header : function.blocks | std::views::reverse) {
    std::vector<const Block*> pending;
    for (const Block* from : header->predecessors) {
      if (from->id >= header->id) pending.push_back(from);
    }
    if (!pending.empty()) innermost_[header->id] = header->id;
    while (!pending.empty()) {
      uint32_t block = pending.back()->id;
      pending.pop_back();
      if (innermost_[block] == kNone) {
        innermost_[block] = header->id;
      } else {
        for (block = innermost_[block]; parent_[block] != kNone;) block = parent_[block];
        if (block == header->id) continue;
        parent_[block] = header->id;
      }
      pending.insert(pending.end(), function.blocks[block]->predecessors.begin(),
                     function.blocks[block]->predecessors.end());
    }
  }
  for (uint32_t block = 0; block < innermost_.size(); ++block) {
    for (uint32_t loop = innermost_[block]; loop != kNone; loop = parent_[loop]) blocks_[loop].push_back(block);
  }
  for (Value instruction : function.instructions()) {
    if (instruction->op == Op::NoUnroll) noUnroll_[innermost_[instruction->block->id]] = true;
  }
  noUnroll_[kNone] = false;
}

std::vector<uint32_t> Loops::noUnrollLoops() const {
  std::vector<uint32_t> loops;
  for (uint32_t loop = 0; loop < noUnroll_.size(); ++loop) {
    if (noUnroll_[loop]) loops.push_back(loop);
  }
  return loops;
}

bool Loops::contains(uint32_t loop, uint32_t block) const {
  uint32_t enclosing = innermost_[block];
  while (enclosing > loop) enclosing = parent_[enclosing];
  return enclosing == loop;
}

}  // namespace ferry::ir
