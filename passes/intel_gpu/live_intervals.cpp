#include "passes/intel_gpu/live_intervals.h"

#include <algorithm>
#include <numeric>

namespace ferry::ir::passes {

LiveIntervals::LiveIntervals(const Function& function, const Loops& loops)
    : function_(function), places_(function.instructionCount()) {
  for (Value instruction : function.instructions()) places_[instruction->id] = length_++;
  ends_ = places_;
  for (Value user : function.instructions()) {
    for (size_t index = 0; index < user->operands.size(); ++index) {
      Value value = user->operands[index];
      if (!value->block) continue;
      Value last = user->op == Op::Phi ? user->block->predecessors[index]->terminator() : user;
      // Extends the interval over each loop that holds the use but not the definition: its header comes later.
      for (uint32_t loop = loops.innermost(last->block->id); loop > value->block->id; loop = loops.parent(loop))
        last = function.blocks[loops.blocks(loop).back()]->terminator();
      ends_[value->id] = std::max(ends_[value->id], placeOf(last));
    }
  }
}

uint32_t LiveIntervals::peak(const std::function<uint32_t(Value)>& registersOf) const {
  std::vector<uint32_t> changes(length_);
  for (Value value : function_.instructions()) {
    const uint32_t registers = registersOf(value);
    changes[placeOf(value)] += registers;
    changes[ends_[value->id]] -= registers;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

}  // namespace ferry::ir::passes
