#include <algorithm>
#include <set>
#include <utility>

#include "ir/analysis/uniformity.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The values that have a data dependence on the lane, which the compiler does not miss.
std::vector<bool> findLaneDependent(const Function& function) {
  std::vector<bool> dependent(function.instructionCount());
  auto isDependent = [&](Value value) { return dependent[value->id]; };
  for (bool changed = true; std::exchange(changed, false);) {
    for (Value each : function.instructions()) {
      if (isDependent(each) || each->has(kConvergent)) continue;
      const bool isSource = (each->op == Op::LocalId && each->immediate == 0) || each->op == Op::Atomic;
      if (isSource || each->access.stride || std::ranges::any_of(each->operands, isDependent))
        changed = dependent[each->id] = true;
    }
  }
  return dependent;
}

// The same value, but with such a dependence. Each edge has a zero of its own, or LLVM would move the xor past the phi.
Value withLaneDependence(Builder& builder, Value value, size_t edge) {
  Value zero = builder.bitAnd(builder.threadIndex(), builder.mul(builder.opaqueZero(), 2 * edge + 1));
  if (value->type == kBool) return builder.bitXor(value, builder.ne(zero, 0));
  std::vector<Value> elements = builder.elements(value);
  Value bits = builder.asInteger(elements[0]);
  elements[0] = builder.bitcast(elements[0]->type, builder.bitXor(bits, builder.resize(bits->type, zero)));
  return builder.vector(elements);
}

// A pointer has no bits to mark, so phis and selects carry the shared address that it was made from instead.
void carrySharedAddresses(Function& function) {
  std::set<Value> carriers;
  for (Value each : function.instructions()) {
    if (each->type != kSharedPointer || each->op == Op::SharedPointer) continue;
    each->type = kI32;
    carriers.insert(each);
  }
  if (carriers.empty()) return;
  rewrite(function, [&](Builder& builder, Value each) {
    for (Value& operand : each->operands) {
      if (!carriers.contains(each)) {
        if (carriers.contains(operand)) operand = builder.convert(Op::SharedPointer, kSharedPointer, operand);
      } else if (operand->type == kSharedPointer) {
        operand = operand->op == Op::Undefined ? function.undefined(kI32) : operand->operands[0];
      }
    }
    return nullptr;
  });
}

}  // namespace

// LLVM may merge any two of a phi's edges and give those a phi of their own, so at most one uniform value is left.
void markDivergentPhis(Function& function) {
  if (!function.contains(Op::Phi)) return;
  carrySharedAddresses(function);
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  const std::vector<bool> dependent = findLaneDependent(function);
  auto diverges = [&](uint32_t branch) { return uniformity.ofBranch(branch) == Divergence::PerLane; };
  for (const auto& block : function.blocks) {
    if (std::ranges::none_of(control.syncDependences(block->id), diverges)) continue;
    for (Value phi : std::vector(block->phis().begin(), block->phis().end())) {
      Value left = nullptr;
      for (size_t edge = 0; edge < phi->operands.size(); ++edge) {
        Value& operand = phi->operands[edge];
        if (operand->op == Op::Undefined || dependent[operand->id]) continue;
        if (!left) left = operand;
        if (operand == left) continue;
        operand = beforeEnd(function, block->predecessors[edge],
                            [&](Builder& builder) { return withLaneDependence(builder, operand, edge); });
      }
    }
  }
}

}  // namespace ferry::ir::passes
