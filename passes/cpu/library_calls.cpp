#include <bit>

#include "ir/fold.h"
#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Multiplies by a fixed-point reciprocal. Null unless both are small, as a thread's index and a block's size are.
Value quotientByMultiplying(Builder& builder, Value dividend, Value divisor) {
  // With both below the limit, the reciprocal's error adds less than 1 / divisor, and the product fits.
  constexpr unsigned kLimitBits = 10, kScaleBits = 2 * kLimitBits + 1;
  if (!divisor->isConstant() || (upperBound(builder.function(), dividend) | divisor->immediate) >> kLimitBits)
    return nullptr;
  return builder.lshr(builder.mul(dividend, (1U << kScaleBits) / divisor->immediate + 1), kScaleBits);
}

// Divides in f64. That is exact: an inexact quotient of 32-bit integers is too far from an integer to round to one.
Value quotientInDoubles(Builder& builder, Value dividend, Value divisor, bool isSigned) {
  auto widened = [&](Value integer) { return builder.convert(isSigned ? Op::SToF : Op::UToF, kF64, integer); };
  Value a = widened(dividend), b = widened(divisor);
  if (isSigned) return builder.convert(Op::FToS, kI32, builder.binary(Op::FDiv, a, b));
  // FToU would be a call too. (a + 0.5) / b - 0.5 is within a half of the integer quotient, so adding 1.5 * 2^52 rounds
  // it to that, and leaves it in the low bits.
  auto plus = [&](Value value, double number) { return builder.binary(Op::FAdd, value, builder.real(kF64, number)); };
  Value near = plus(builder.binary(Op::FDiv, plus(a, 0.5), b), -0.5);
  return builder.field(kI32, builder.asInteger(plus(near, 0x1.8p52)), 0);
}

Value divide(Builder& builder, const Instruction& division, bool hasFloat64) {
  Value dividend = division.operands[0], divisor = division.operands[1];
  if (division.type != kI32 || (divisor->isConstant() && std::popcount(divisor->immediate) < 2)) return nullptr;
  const bool isSigned = division.op == Op::SDiv || division.op == Op::SRem;
  Value quotient = quotientByMultiplying(builder, dividend, divisor);
  if (!quotient && hasFloat64) quotient = quotientInDoubles(builder, dividend, divisor, isSigned);
  if (!quotient || division.op == Op::UDiv || division.op == Op::SDiv) return quotient;
  return builder.sub(dividend, builder.mul(quotient, divisor));
}

}  // namespace

void avoidLibraryCalls(Function& function, const abi::Target& target) {
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    const std::vector<Value>& operands = instruction->operands;
    auto choose = [&](Op less, size_t ifLess) {
      return builder.select(builder.binary(less, operands[0], operands[1]), operands[ifLess], operands[1 - ifLess]);
    };
    switch (instruction->op) {
      case Op::UMin: return choose(Op::ULt, 0);
      case Op::UMax: return choose(Op::ULt, 1);
      case Op::SMin: return choose(Op::SLt, 0);
      case Op::SMax: return choose(Op::SLt, 1);
      default: return instruction->has(kDivision) ? divide(builder, *instruction, target.has.float64) : nullptr;
    }
  });
}

}  // namespace ferry::ir::passes
