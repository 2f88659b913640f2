#pragma once

#include <vector>

#include "ir/function.h"
#include "ir/graph.h"

namespace ferry::ir {

// Where variables are written and read. The blocks need not be sorted or connected.
class Liveness {
 public:
  explicit Liveness(const Function& function);

  Graph::Nodes writers(Variable variable) const { return writers_[static_cast<uint32_t>(variable)]; }
  // The blocks that read it before they write it.
  Graph::Nodes readers(Variable variable) const { return readers_[static_cast<uint32_t>(variable)]; }

  // Takes time in proportion to the variable's live range, and makes the two calls below answer for it. Paths that lead
  // through a block before `first` are not followed.
  void focusOn(Variable variable, uint32_t first = 0);
  bool isLiveInto(uint32_t block) const { return live_[block] == epoch_; }
  const std::vector<uint32_t>& liveBlocks() const { return liveBlocks_; }

 private:
  Graph predecessors_, writers_, readers_;
  std::vector<uint32_t> live_, written_;  // The epoch in which each block was last found so.
  std::vector<uint32_t> liveBlocks_;
  uint32_t epoch_ = 0;
};

}  // namespace ferry::ir
