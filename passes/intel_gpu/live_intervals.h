#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/analysis/loops.h"

namespace ferry::ir::passes {

// An estimate of where each value needs a register: from its definition to its last use, in the order of the blocks.
// A value that a loop uses lives until that loop's end.
class LiveIntervals {
 public:
  LiveIntervals(const Function& function, const Loops& loops);

  // Instructions are numbered in their order.
  uint32_t placeOf(Value instruction) const { return places_[instruction->id]; }

  // The greatest sum over values that are live together.
  uint32_t peak(const std::function<uint32_t(Value)>& registersOf) const;

 private:
  const Function& function_;
  std::vector<uint32_t> places_, ends_;
  uint32_t length_ = 0;
};

}  // namespace ferry::ir::passes
