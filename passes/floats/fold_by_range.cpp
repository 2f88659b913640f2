#include <cmath>
#include <string_view>

#include "abi/floats.h"
#include "passes/floats/passes.h"
#include "passes/floats/ranges.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Only a constant that is a normal number, which flushing leaves alone, is taken for a limit.
std::optional<bool> outcomeOf(const Instruction& comparison, const FloatRanges& ranges) {
  Value a = comparison.operands[0], b = comparison.operands[1];
  if (comparison.op == Op::FUnordered)
    return ranges.of(a).mayBeNan || ranges.of(b).mayBeNan ? std::nullopt : std::optional(false);
  Value limit = a->isConstant() ? a : b, other = a->isConstant() ? b : a;
  if (!limit->isConstant() || ranges.of(limit).mayBeNan) return std::nullopt;
  const double number = realOf(limit);
  if (std::abs(number) < std::numeric_limits<float>::min() || !ranges.of(other).isBelow(std::abs(number)))
    return std::nullopt;
  if (comparison.op == Op::FEq || comparison.op == Op::FNe) return comparison.op == Op::FNe;
  return (limit == b) == (number > 0);
}

}  // namespace

void foldByFloatRange(Function& function) {
  const FloatRanges ranges(function);
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    const std::vector<Value>& operands = instruction->operands;
    if (infoOf(instruction->op).typing == Typing::FloatCompare) {
      const std::optional<bool> outcome = outcomeOf(*instruction, ranges);
      return outcome ? builder.boolean(*outcome) : nullptr;
    }
    if (instruction->op != Op::Call) return nullptr;
    const std::string_view helper = instruction->callee;
    auto most = [&](unsigned index) { return ranges.of(operands[index]).most; };
    if (helper == "ferry_fma_f32" && operands[2]->isConstant() && FERRY_IS_SMALL_PRODUCT(most(0) * most(1), most(2)))
      instruction->callee = "ferry_fma_small_product_f32";
    const bool cannotOverflow = helper == "ferry_cvt_s32_f32" && ranges.of(operands[0]).isBelow(0x1p31);
    return cannotOverflow ? builder.convert(Op::FToS, kI32, operands[0]) : nullptr;
  });
}

}  // namespace ferry::ir::passes
