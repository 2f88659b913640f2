#include <bit>

#include "frontend/ir/fold.h"
#include "frontend/passes/rewrite.h"
#include "frontend/passes/vector_lanes.h"

namespace ferry::ir {

void divideByMultiplying(Function& function) {
  // With both below the limit, the reciprocal's error adds less than 1 / divisor, and the product fits.
  constexpr unsigned kLimitBits = 10, kScaleBits = 2 * kLimitBits + 1;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if ((instruction->op != Op::UDiv && instruction->op != Op::URem) || instruction->type != kI32) return nullptr;
    Value dividend = instruction->operands[0], divisor = instruction->operands[1];
    if (!divisor->isConstant() || std::popcount(divisor->immediate) < 2) return nullptr;
    if ((upperBound(function, dividend) | divisor->immediate) >> kLimitBits) return nullptr;
    Value quotient = builder.lshr(builder.mul(dividend, (1U << kScaleBits) / divisor->immediate + 1), kScaleBits);
    return instruction->op == Op::UDiv ? quotient : builder.sub(dividend, builder.mul(quotient, divisor));
  });
}

}  // namespace ferry::ir
