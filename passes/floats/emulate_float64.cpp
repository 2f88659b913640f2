#include <bit>
#include <string_view>

#include "ir/floats.h"
#include "passes/floats/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

Type withoutFloat64(Type type) { return type.scalar == Scalar::F64 ? kI64.vector(type.elements) : type; }

void retypeFloat64(Function& function) {
  for (Value instruction : function.instructions()) {
    instruction->type = withoutFloat64(instruction->type);
    for (Value& operand : instruction->operands) {
      Type type = withoutFloat64(operand->type);
      if (operand->block || type == operand->type) continue;
      operand = operand->isConstant() ? function.constant(type, operand->immediate) : function.undefined(type);
    }
  }
}

// Runs after retypeFloat64, so a floating-point operation on I64 is one on F64.
Value emulated(Builder& builder, Value instruction) {
  constexpr FloatLayout kDouble(kF64);
  Op op = instruction->op;
  Type type = instruction->type;
  if (instruction->operands.empty()) return nullptr;
  Value a = instruction->operands[0];
  auto rounded = [&](const char* helper) {
    std::vector<Value> arguments = instruction->operands;
    arguments.push_back(roundingArgument(builder, instruction->rounding));
    return builder.call(helper, type, std::move(arguments));
  };
  auto ordered = [&](unsigned orderings) {
    return builder.ne(builder.bitAnd(builder.call("ferry_compare_f64", kI32, instruction->operands), orderings), 0);
  };

  if (op == Op::Call && instruction->callee == std::string_view("ferry_rsqrt_approx_f64")) {
    Value nearest = roundingArgument(builder, Rounding::NearestEven);
    Value root = builder.call("ferry_sqrt_f64", kI64, {a, nearest});
    return builder.call("ferry_div_f64", kI64, {builder.i64(std::bit_cast<uint64_t>(1.0)), root, nearest});
  }
  if (op == Op::Bitcast) return a->type == type ? a : nullptr;
  if (op == Op::UToF || op == Op::SToF) {
    return type == kI64 ? integerToFloat(builder, kF64, a, op == Op::SToF, Rounding::NearestEven) : nullptr;
  }
  if (op == Op::FConvert && type == kI64) {
    return builder.call("ferry_cvt_f64_f32", kI64, {a->type == kF32 ? a : builder.convert(op, kF32, a)});
  }
  if (a->type != kI64) return nullptr;
  switch (op) {
    case Op::FSub: instruction->operands[1] = builder.bitXor(instruction->operands[1], kDouble.sign); [[fallthrough]];
    case Op::FAdd: return rounded("ferry_add_f64");
    case Op::FMul: return rounded("ferry_mul_f64");
    case Op::FDiv: return rounded("ferry_div_f64");
    case Op::Fma: return rounded("ferry_fma_f64");
    case Op::FSqrt: return rounded("ferry_sqrt_f64");
    case Op::FRound: return rounded("ferry_round_f64");
    case Op::FConvert: return rounded(type == kF32 ? "ferry_cvt_f32_f64" : "ferry_cvt_f16_f64");
    case Op::FNeg: return builder.bitXor(a, kDouble.sign);
    case Op::FAbs: return builder.bitAnd(a, kDouble.magnitude());
    case Op::FMin: return builder.call("ferry_min_f64", kI64, instruction->operands);
    case Op::FMax: return builder.call("ferry_max_f64", kI64, instruction->operands);
    case Op::FEq: return ordered(kFerryEqual);
    case Op::FNe: return ordered(kFerryLess | kFerryGreater);
    case Op::FLt: return ordered(kFerryLess);
    case Op::FLe: return ordered(kFerryLess | kFerryEqual);
    case Op::FUnordered: return ordered(kFerryUnordered);
    case Op::FToU:
    case Op::FToS: return builder.resize(type, builder.call("ferry_truncate_f64", kI64, {a}));
    default: return nullptr;
  }
}

}  // namespace

void emulateFloat64(Function& function) {
  retypeFloat64(function);
  rewrite(function, emulated);
}

}  // namespace ferry::ir::passes
