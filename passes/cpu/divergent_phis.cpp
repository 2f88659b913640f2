#include <algorithm>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The same value, but with a data dependence on the lane.
Value withLaneDependence(Builder& builder, Value value) {
  Value zero = builder.bitAnd(builder.threadIndex(), builder.opaqueZero());
  if (value->type == kBool) return builder.bitXor(value, builder.ne(zero, 0));
  std::vector<Value> elements = builder.elements(value);
  Value bits = builder.asInteger(elements[0]);
  elements[0] = builder.bitcast(elements[0]->type, builder.bitXor(bits, builder.resize(bits->type, zero)));
  return builder.vector(elements);
}

}  // namespace

// LLVM may merge any two of a phi's edges and give those a phi of their own, so at most one uniform value is left. Not
// none, or it would move the common xor past the phi.
void markDivergentPhis(Function& function) {
  if (!function.contains(Op::Phi)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  auto diverges = [&](uint32_t branch) { return uniformity.ofBranch(branch) == Divergence::PerLane; };
  for (const auto& block : function.blocks) {
    if (std::ranges::none_of(control.syncDependences(block->id), diverges)) continue;
    for (Value phi : std::vector(block->phis().begin(), block->phis().end())) {
      Value left = nullptr;
      for (size_t edge = 0; edge < phi->operands.size(); ++edge) {
        Value& operand = phi->operands[edge];
        if (operand->op == Op::Undefined || uniformity.ofValue(operand, block->id) == Divergence::PerLane) continue;
        if (!left) left = operand;
        if (operand == left) continue;
        operand = beforeEnd(function, block->predecessors[edge],
                            [&](Builder& builder) { return withLaneDependence(builder, operand); });
      }
    }
  }
}

}  // namespace ferry::ir::passes
