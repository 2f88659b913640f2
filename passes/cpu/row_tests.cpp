#include "passes/cpu/row_tests.h"

#include <array>
#include <bit>

#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

bool isLocalIdX(Value value) { return value->op == Op::LocalId && value->immediate == 0; }

int slopeOfTerm(Value term) {
  if (isLocalIdX(term)) return 1;
  return term->op == Op::Mul && isLocalIdX(term->operands[0]) && term->operands[1]->is(lowBits(kI32.bits())) ? -1 : 0;
}

// 1 for `base + x`, -1 for `base - x`, and otherwise 0.
int slopeOf(Value value) {
  if (value->op != Op::Add) return slopeOfTerm(value);
  const int slope = slopeOfTerm(value->operands[0]);
  return slope ? slope : slopeOfTerm(value->operands[1]);
}

// The least and the greatest in the row, unless the value wraps.
std::array<Value, 2> endsOf(Builder& builder, Value value) {
  const int span = static_cast<int>(builder.function().rowLength) - 1;
  Value first = firstInRow(builder.function(), value);
  if (slopeOf(value) > 0) return {first, builder.add(first, span)};
  return {builder.sub(first, span), first};
}

// A comparison is monotonic in x, so it has one outcome throughout if it does at both ends and the row does not wrap.
Value always(Builder& builder, const Instruction& comparison, bool outcome, Op atMost) {
  const size_t side = slopeOf(comparison.operands[0]) ? 0 : 1;
  if (!slopeOf(comparison.operands[side]) || slopeOf(comparison.operands[1 - side])) return nullptr;
  const auto ends = endsOf(builder, comparison.operands[side]);
  Value holds = builder.binary(atMost, ends[0], ends[1]);
  for (Value end : ends) {
    Instruction atEnd = comparison;
    atEnd.operands[side] = end;
    Value result = builder.append(std::move(atEnd));
    holds = builder.bitAnd(holds, outcome ? result : builder.bitNot(result));
  }
  return holds;
}

Value always(Builder& builder, Value condition, bool outcome, unsigned depth) {
  if (depth == 0) return nullptr;
  const std::vector<Value>& operands = condition->operands;
  switch (condition->op) {
    case Op::And:
    case Op::Or: {
      std::array parts{always(builder, operands[0], outcome, depth - 1),
                       always(builder, operands[1], outcome, depth - 1)};
      if (!parts[0] && !parts[1]) return nullptr;
      for (size_t side : {0, 1}) {
        if (!parts[side]) parts[side] = outcome ? operands[side] : builder.bitNot(operands[side]);
      }
      return builder.binary((condition->op == Op::And) == outcome ? Op::And : Op::Or, parts[0], parts[1]);
    }
    case Op::Xor: return operands[1]->is(true) ? always(builder, operands[0], !outcome, depth - 1) : nullptr;
    case Op::SLt:
    case Op::SLe: return always(builder, *condition, outcome, Op::SLe);
    case Op::ULt:
    case Op::ULe: return always(builder, *condition, outcome, Op::ULe);
    default: return nullptr;
  }
}

}  // namespace

Value firstInRow(Function& function, Value value) {
  if (!slopeOf(value)) return nullptr;
  return value->op == Op::Add ? value->operands[slopeOfTerm(value->operands[0]) ? 1 : 0] : function.constant(kI32, 0);
}

Value alwaysInRow(Builder& builder, Value condition, bool outcome) {
  constexpr unsigned kDepth = 8;
  return always(builder, condition, outcome, kDepth);
}

bool dividesByWarps(Value value) {
  if (value->op != Op::UDiv && value->op != Op::LShr) return false;
  Value by = value->operands[1];
  if (value->op == Op::UDiv) return !by->isConstant() || by->immediate >= abi::kWarpSize;
  return by->isConstant() && by->immediate >= unsigned{std::countr_zero(abi::kWarpSize)};
}

Value sameInRow(Builder& builder, const Instruction& quotient) {
  const auto [least, greatest] = endsOf(builder, quotient.operands[0]);
  auto of = [&](Value end) { return builder.binary(quotient.op, end, quotient.operands[1]); };
  Value low = of(least), high = of(greatest), inOrder = builder.binary(Op::ULe, least, greatest);
  return builder.bitAnd(inOrder, builder.eq(low, high));
}

}  // namespace ferry::ir::passes
