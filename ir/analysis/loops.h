#pragma once

#include <vector>

#include "ir/function.h"

namespace ferry::ir {

// The natural loops of a reducible function whose blocks are sorted. A loop is named by its header's id, so an edge is
// a back edge if it does not lead to a greater id.
class Loops {
 public:
  static constexpr uint32_t kNone = 0;  // The entry heads no loop.

  explicit Loops(const Function& function);

  bool isHeader(uint32_t block) const { return block != kNone && innermost_[block] == block; }
  uint32_t innermost(uint32_t block) const { return innermost_[block]; }
  uint32_t parent(uint32_t loop) const { return parent_[loop]; }
  // kNone contains every block.
  bool contains(uint32_t loop, uint32_t block) const;
  bool isNoUnroll(uint32_t loop) const { return noUnroll_[loop]; }  // Whether PTX asks for it not to be unrolled.
  std::vector<uint32_t> noUnrollLoops() const;
  // Those of inner loops too, in order.
  const std::vector<uint32_t>& blocks(uint32_t loop) const { return blocks_[loop]; }

 private:
  std::vector<uint32_t> innermost_, parent_;
  std::vector<bool> noUnroll_;
  NodeLists blocks_;
};

}  // namespace ferry::ir
