#include <algorithm>
#include <map>
#include <utility>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The state of a state machine is a loop's phi that an iteration may set to a constant.
class LoopStates {
 public:
  // Whether a branch's operand is such a state, or a test of one against a constant.
  bool areTestedBy(Value selector) {
    constexpr unsigned kDepth = 3;
    while (selector->op != Op::Phi && selector->operands.size() == 2 && selector->operands[1]->isConstant())
      selector = selector->operands[0];
    if (selector->op != Op::Phi) return false;
    const Block& header = *selector->block;
    for (size_t edge = 0; edge < selector->operands.size(); ++edge) {
      if (header.predecessors[edge]->id >= header.id && mayBeConstant(selector->operands[edge], kDepth)) return true;
    }
    return false;
  }

 private:
  // Whether it is a constant, or a choice that may give one.
  bool mayBeConstant(Value value, unsigned depth) {
    if (depth == 0 || (value->op != Op::Phi && value->op != Op::Select)) return value->isConstant();
    const auto [answer, isNew] = answers_.try_emplace({value, depth});
    if (isNew) {
      answer->second = std::ranges::any_of(value->operands | std::views::drop(value->op == Op::Select),
                                           [&](Value operand) { return mayBeConstant(operand, depth - 1); });
    }
    return answer->second;
  }

  std::map<std::pair<Value, unsigned>, bool> answers_;  // A hub's phis have thousands of operands.
};

}  // namespace

void hideLoopStates(Function& function) {
  LoopStates states;
  rewrite(function, [&](Builder& builder, Value branch) -> Value {
    if (!branch->has(kTerminator) || branch->operands.empty() || !states.areTestedBy(branch->operands[0]))
      return nullptr;
    Value& selector = branch->operands[0];
    Value hidden = builder.opaque(builder.resize(kI32, selector));
    selector = selector->type == kBool ? builder.ne(hidden, 0) : hidden;
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
