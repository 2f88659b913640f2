#include "passes/rewrite.h"

#include <algorithm>
#include <utility>

#include "passes/ssa.h"

namespace ferry::ir::passes {

void rewrite(Function& function, const Rewriter& visit) {
  Replacements replacements(function);
  const size_t blockCount = function.blocks.size();
  std::vector<Value> instructions;
  for (size_t index = 0; index < blockCount; ++index) {
    Block* first = function.blocks[index].get();
    instructions = first->instructions;
    first->instructions.clear();  // It keeps its storage, so blocks that were made together stay near each other.
    std::vector<Block*> successors = std::exchange(first->successors, {});
    Builder builder(function, first);
    for (Value instruction : instructions) {
      replacements.applyTo(*instruction);
      Value replacement = visit(builder, instruction);
      if (replacement && replacement != instruction) {
        replacements.add(instruction, replacement);
      } else {
        instruction->block = builder.block();
        builder.block()->instructions.push_back(instruction);
      }
    }
    if (builder.block() != first) {
      for (Block* successor : successors) std::ranges::replace(successor->predecessors, first, builder.block());
    }
    builder.block()->successors = std::move(successors);
  }
  if (!replacements.empty()) {
    for (Value instruction : function.instructions()) replacements.applyTo(*instruction);
  }
  if (function.blocks.size() != blockCount || !function.variables.empty()) promoteVariables(function);
}

}  // namespace ferry::ir::passes
