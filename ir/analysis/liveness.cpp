#include "ir/analysis/liveness.h"

#include <utility>

namespace ferry::ir {

Liveness::Liveness(const Function& function)
    : predecessors_(reversed(function.graph())), live_(function.blocks.size()), written_(function.blocks.size()) {
  const size_t variables = function.variables.size();
  std::vector<Graph::Edge> writes, reads;
  std::vector<uint32_t> lastWriter(variables, ~0u), lastReader(variables, ~0u);
  for (Value instruction : function.instructions()) {
    if (instruction->op != Op::Read && instruction->op != Op::Write) continue;
    const uint32_t variable = instruction->immediate, block = instruction->block->id;
    const bool isWrite = instruction->op == Op::Write;
    if (lastWriter[variable] == block || std::exchange((isWrite ? lastWriter : lastReader)[variable], block) == block)
      continue;
    (isWrite ? writes : reads).push_back({variable, block});
  }
  writers_ = {variables, writes};
  readers_ = {variables, reads};
}

void Liveness::focusOn(Variable variable, uint32_t first) {
  ++epoch_;
  liveBlocks_.clear();
  for (uint32_t block : writers(variable)) written_[block] = epoch_;
  std::vector<uint32_t> pending(readers(variable).begin(), readers(variable).end());
  while (!pending.empty()) {
    uint32_t block = pending.back();
    pending.pop_back();
    if (block < first || std::exchange(live_[block], epoch_) == epoch_) continue;
    liveBlocks_.push_back(block);
    for (uint32_t predecessor : predecessors_[block]) {
      if (written_[predecessor] != epoch_) pending.push_back(predecessor);
    }
  }
}

}  // namespace ferry::ir
