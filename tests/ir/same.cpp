#include "tests/ir/same.h"

#include <algorithm>
#include <string_view>
#include <tuple>

namespace ferry::ir {
namespace {

// A constant is known by its contents, and any other operand by its id.
auto keyOf(Value operand) {
  return std::tuple(operand->op, operand->type, operand->immediate, operand->block ? operand->id : 0);
}

// The binding stops compiling when Instruction gains a field. One with no result has no id in the text.
auto fieldsOf(Value instruction) {
  const auto& [op, type, rounding, flushes, mayContract, access, id, immediate, callee, operands, block] = *instruction;
  return std::tuple(op, type, rounding, flushes, mayContract, access, type == kVoid ? 0 : id, immediate,
                    std::string_view(callee ? callee : ""), block->id);
}

auto fieldsOf(const Function& each) {
  return std::tie(each.name, each.stage, each.variables, each.slots, each.parameterBytes, each.sharedBytes,
                  each.dynamicSharedAlignment, each.blockShape, each.maxThreads, each.rowLength, each.subGroupSize,
                  each.flushesEverywhere, each.layout, each.valueNames);
}

bool areSameInstructions(Value a, Value b) {
  return fieldsOf(a) == fieldsOf(b) && std::ranges::equal(a->operands, b->operands, {}, keyOf, keyOf);
}

bool areSameBlocks(const std::unique_ptr<Block>& a, const std::unique_ptr<Block>& b) {
  return a->name == b->name && std::ranges::equal(a->instructions, b->instructions, areSameInstructions) &&
         std::ranges::equal(a->successors, b->successors, {}, &Block::id, &Block::id) &&
         std::ranges::equal(a->predecessors, b->predecessors, {}, &Block::id, &Block::id);
}

}  // namespace

bool areSame(const Function& a, const Function& b) {
  return fieldsOf(a) == fieldsOf(b) && std::ranges::equal(a.blocks, b.blocks, areSameBlocks);
}

}  // namespace ferry::ir
