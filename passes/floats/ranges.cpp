#include "passes/floats/ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/fold.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

bool isTracked(Type type) { return type == kF32 || type == kF64; }

// The range of a rounded result whose exact magnitude is at most `exact`. Near f32's overflow nothing is known, since
// an infinity can lead to a NaN.
FloatRange rounded(double exact) {
  constexpr double kLimit = 0x1p127, kRelativeError = 0x1p-22, kSubnormalError = 0x1p-126;
  return exact < kLimit ? FloatRange{exact * (1 + kRelativeError) + kSubnormalError, false} : FloatRange{};
}

FloatRange join(FloatRange a, FloatRange b) { return {std::max(a.most, b.most), a.mayBeNan || b.mayBeNan}; }

}  // namespace

double realOf(Value constant) {
  return constant->type == kF64 ? std::bit_cast<double>(constant->immediate)
                                : std::bit_cast<float>(static_cast<uint32_t>(constant->immediate));
}

// What comes by a back edge is not known yet, so a loop's phi stays unbounded.
FloatRanges::FloatRanges(const Function& function) : values_(function.instructionCount()) {
  for (Value instruction : function.instructions()) {
    if (isTracked(instruction->type)) values_[instruction->id] = infer(function, *instruction);
  }
}

FloatRange FloatRanges::of(Value value) const {
  if (!value->isConstant()) return value->id < values_.size() ? values_[value->id] : FloatRange{};
  return isTracked(value->type) && !std::isnan(realOf(value)) ? FloatRange{std::abs(realOf(value)), false}
                                                              : FloatRange{};
}

FloatRange FloatRanges::infer(const Function& function, const Instruction& instruction) const {
  const std::vector<Value>& operands = instruction.operands;
  auto most = [&](unsigned index) {
    const FloatRange operand = of(operands[index]);
    return operand.mayBeNan ? FloatRange{}.most : operand.most;
  };
  switch (instruction.op) {
    case Op::UToF: return rounded(static_cast<double>(upperBound(function, operands[0])));
    case Op::SToF: {
      const uint64_t signBit = uint64_t{1} << (operands[0]->type.bits() - 1);
      return rounded(static_cast<double>(std::min(upperBound(function, operands[0]), signBit)));
    }
    case Op::FNeg:
    case Op::FAbs: return of(operands[0]);
    case Op::FConvert: return rounded(most(0));
    case Op::FRound: return rounded(most(0) + 1);
    case Op::FAdd:
    case Op::FSub: return rounded(most(0) + most(1));
    case Op::FMul: return rounded(most(0) * most(1));
    case Op::Fma: return rounded(most(0) * most(1) + most(2));
    case Op::FDiv:
      return operands[1]->isConstant() && std::isnormal(static_cast<float>(realOf(operands[1])))
                 ? rounded(most(0) / most(1))
                 : FloatRange{};
    case Op::FMin: {  // A clamp: min(max(x, low), high).
      if (operands[0]->op != Op::FMax) return {};
      const FloatRange limits = join(of(operands[0]->operands[1]), of(operands[1]));
      return limits.mayBeNan ? FloatRange{} : FloatRange{limits.most, of(operands[0]->operands[0]).mayBeNan};
    }
    case Op::Select: return join(of(operands[1]), of(operands[2]));
    case Op::Phi: {
      FloatRange all{0, false};
      for (Value operand : operands) all = join(all, of(operand));
      return all;
    }
    default: return {};
  }
}

}  // namespace ferry::ir::passes
