#include <algorithm>

#include "passes/floats/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// An operand, seen through its negations.
struct Term {
  Value value;
  bool negated = false;

  explicit Term(Value operand) : value(operand) {
    for (; value->op == Op::FNeg; value = value->operands[0]) negated = !negated;
  }
};

// For each block, how many loops have begun by then.
std::vector<unsigned> countLoopHeaders(const Function& function) {
  std::vector<unsigned> counts;
  unsigned count = 0;
  for (const auto& block : function.blocks) {
    count += std::ranges::any_of(block->predecessors, [&](Block* from) { return from->id >= block->id; });
    counts.push_back(count);
  }
  return counts;
}

}  // namespace

// As NVIDIA's assembler does, this leaves a product that something else needs, and moves none into a loop.
void contractFloats(Function& function) {
  std::vector<unsigned> loops = countLoopHeaders(function);
  auto mayAbsorb = [&](Value sum, Value product) {
    return (sum->op == Op::FAdd || sum->op == Op::FSub) && sum->mayContract && product->op == Op::FMul &&
           product->mayContract && sum->flushes == product->flushes &&
           loops[sum->block->id] == loops[product->block->id];
  };
  std::vector<bool> mustStay(function.instructionCount());
  for (Value user : function.instructions()) {
    for (Value operand : user->operands) {
      if (Term term(operand); user->op != Op::FNeg && !mayAbsorb(user, term.value)) mustStay[term.value->id] = true;
    }
  }
  rewrite(function, [&](Builder& builder, Value sum) -> Value {
    for (unsigned side = 0; side < sum->operands.size(); ++side) {
      auto [product, negated] = Term(sum->operands[side]);
      if (!mayAbsorb(sum, product) || mustStay[product->id]) continue;
      auto negatedIf = [&](bool negate, Value a) { return negate ? builder.unary(Op::FNeg, a) : a; };
      bool subtracts = sum->op == Op::FSub;
      std::vector terms{negatedIf(negated != (subtracts && side == 1), product->operands[0]), product->operands[1],
                        negatedIf(subtracts && side == 0, sum->operands[1 - side])};
      return builder.append({.op = Op::Fma, .type = sum->type, .flushes = sum->flushes, .operands = std::move(terms)});
    }
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
