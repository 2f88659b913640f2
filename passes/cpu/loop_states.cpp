#include <algorithm>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Whether it is a constant, or a choice that may give one.
bool mayBeConstant(Value value, unsigned depth) {
  if (value->op != Op::Phi && value->op != Op::Select) return value->isConstant();
  return depth > 0 && std::ranges::any_of(value->operands | std::views::drop(value->op == Op::Select),
                                          [&](Value operand) { return mayBeConstant(operand, depth - 1); });
}

// Whether it is the state of a state machine: a loop's phi that an iteration may set to a constant.
bool isLoopState(Value phi) {
  constexpr unsigned kDepth = 3;
  if (phi->op != Op::Phi) return false;
  for (size_t edge = 0; edge < phi->operands.size(); ++edge) {
    if (phi->block->predecessors[edge]->id >= phi->block->id && mayBeConstant(phi->operands[edge], kDepth)) return true;
  }
  return false;
}

// Whether a branch's operand is such a state, or a test of one against a constant.
bool testsLoopState(Value selector) {
  while (selector->op != Op::Phi && selector->operands.size() == 2 && selector->operands[1]->isConstant())
    selector = selector->operands[0];
  return isLoopState(selector);
}

}  // namespace

void hideLoopStates(Function& function) {
  rewrite(function, [&](Builder& builder, Value branch) -> Value {
    if (!branch->has(kTerminator) || branch->operands.empty() || !testsLoopState(branch->operands[0])) return nullptr;
    Value& selector = branch->operands[0];
    Value hidden = builder.opaque(builder.resize(kI32, selector));
    selector = selector->type == kBool ? builder.ne(hidden, 0) : hidden;
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
