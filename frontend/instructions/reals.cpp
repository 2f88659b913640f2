#include "frontend/instructions/reals.h"

#include <algorithm>

#include "support/format.h"

namespace ferry::frontend {

using ir::Op;
using ir::Value;

ir::Rounding roundingOf(const Lowering& in) {
  return static_cast<ir::Rounding>(
      std::max({0, in.which({"rn", "rz", "rm", "rp"}), in.which({"rni", "rzi", "rmi", "rpi"})}));
}

Reals::Reals(Lowering& in, const ptx::Type& type)
    : in_(in),
      count_(type.name.ends_with("x2") ? 2 : 1),
      isBfloat_(type.name.starts_with("bf16")),
      held_(isBfloat_ || type == "f32x2" ? ir::kF32
            : count_ == 2                ? ir::kF16
                                         : type.held),
      flushes_(in.has("ftz")) {}

Value Reals::decode(Value bits, unsigned element) const {
  const unsigned width = bits->type.bits() / count_;
  Value value = count_ == 2 ? in_.field(ir::integerOfBits(width), bits, width * element) : bits;
  if (isBfloat_) value = in_.shl(in_.resize(ir::kI32, value), 16);
  value = in_.bitcast(held_, value);
  // No device flushes f16 by a mode of its own, and in cvt .ftz concerns f32 alone.
  return flushes_ && held_ == ir::kF16 && in_.mnemonic() != "cvt" ? flushSubnormal(in_, value) : value;
}

Value Reals::roundToFormat(Value value) const {
  if (!isBfloat_) return value;
  return in_.call("ferry_cvt_bf16_f32", ir::kF32, {value, roundingArgument(in_, ir::Rounding::NearestEven)});
}

Value Reals::widenToSingle(Value value) const {
  return value->type == ir::kF16 ? in_.convert(Op::FConvert, ir::kF32, value) : value;
}

Value Reals::encode(Value value) const {
  if (isBfloat_) return in_.field(ir::kI16, in_.asInteger(value), 16);
  return flushes_ && held_ == ir::kF16 ? flushSubnormal(in_, value) : value;
}

Value Reals::append(ir::Instruction instruction) const {
  auto isSingle = [](Value operand) { return operand->type == ir::kF32; };
  instruction.flushes =
      flushes_ && (instruction.type == ir::kF32 || std::ranges::any_of(instruction.operands, isSingle));
  return in_.append(std::move(instruction));
}

Value Reals::apply(Op op, std::vector<Value> operands) const {
  return append({.op = op,
                 .type = infoOf(op).typing == ir::Typing::FloatCompare ? ir::kBool : held_,
                 .mayContract = (op == Op::FAdd || op == Op::FSub || op == Op::FMul) && !in_.has("rn"),
                 .operands = std::move(operands)});
}

Value Reals::rounded(Op op, std::string_view stem, std::vector<Value> operands) const {
  ir::Rounding rounding = roundingOf(in_);
  if (rounding == ir::Rounding::NearestEven) return apply(op, std::move(operands));
  if (op == Op::FSub) operands[1] = in_.unary(Op::FNeg, operands[1]);
  operands.push_back(roundingArgument(in_, rounding));
  return call(stem, std::move(operands));
}

Value Reals::roundToIntegral(Value a) const {
  return append({.op = Op::FRound, .type = held_, .rounding = roundingOf(in_), .operands = {a}});
}

Value Reals::call(std::string_view stem, std::vector<Value> arguments) const {
  for (Value& argument : arguments) {
    if (argument->type == ir::kF64) argument = in_.asInteger(argument);
  }
  return in_.bitcast(held_, append({.op = Op::Call,
                                    .type = held_ == ir::kF64 ? ir::kI64 : held_,
                                    .callee = Lowering::intern(format("ferry_{}_f{}", stem, held_.bits())),
                                    .operands = std::move(arguments)}));
}

Value Reals::saturate(Value a) const {
  if (!in_.has("sat")) return a;
  return apply(Op::FMin, {apply(Op::FMax, {a, number(0)}), number(1)});
}

Value Reals::rectify(Value a) const {
  if (!in_.has("relu")) return a;
  return in_.select(apply(Op::FLe, {a, number(0)}), number(0), a);
}

void lowerElements(Lowering& in, const std::function<Value(const Reals&, std::vector<Value>)>& compute) {
  Reals reals(in, in.type());
  std::vector<Value> results;
  for (unsigned element = 0; element < reals.count(); ++element) {
    std::vector<Value> sources;
    for (unsigned operand = 1; operand < in.operandCount(); ++operand)
      sources.push_back(reals.source(operand, element));
    results.push_back(reals.encode(compute(reals, std::move(sources))));
  }
  in.result(results.size() == 1 ? results[0] : in.concatenate(results));
}

}  // namespace ferry::frontend
