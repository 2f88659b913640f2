#include <algorithm>

#include "ir/builder.h"
#include "passes/cpu/passes.h"

namespace ferry::ir::passes {
namespace {

constexpr size_t kMostSpeculated = 3;

// Whether it is the side of a triangle, between a branch and its other successor, that is cheap and safe to speculate.
bool isShortDetour(const Block& side, Block* join) {
  auto isSpeculable = [](Value each) {
    return each->op == Op::Jump || !(each->has(kReads | kEffects | kDivision) || each->callee || each->op == Op::Phi);
  };
  return side.predecessors.size() == 1 && side.successors == std::vector{join} &&
         side.instructions.size() <= kMostSpeculated + 1 && std::ranges::all_of(side.instructions, isSpeculable);
}

}  // namespace

void convertIfs(Function& function) {
  for (const auto& block : function.blocks) {
    if (block->terminator()->op != Op::Branch) continue;
    for (size_t edge : {0, 1}) {
      Block *side = block->successors[edge], *join = block->successors[1 - edge];
      if (!isShortDetour(*side, join)) continue;
      Value condition = block->terminator()->operands[0];
      block->instructions.pop_back();
      for (Value instruction : side->instructions | std::views::take(side->instructions.size() - 1))
        block->instructions.emplace_back(instruction)->block = block.get();
      side->instructions.erase(side->instructions.begin(), side->instructions.end() - 1);
      Builder builder(function, block.get());
      const size_t directEdge = join->edgeFrom(block.get()), detourEdge = join->edgeFrom(side);
      for (Value phi : join->phis()) {
        Value& direct = phi->operands[directEdge];
        Value byDetour = phi->operands[detourEdge];
        direct = edge == 0 ? builder.select(condition, byDetour, direct) : builder.select(condition, direct, byDetour);
      }
      builder.jump(join);
      break;
    }
  }
  function.sortBlocks();
}

}  // namespace ferry::ir::passes
