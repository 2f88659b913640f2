// Floating-point arithmetic whose results the ISA fixes, in every format.
#include "frontend/instructions/reals.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

void floatArithmetic(Lowering& in, Op op, std::string_view stem) {
  lowerElements(in, [&](const Reals& reals, std::vector<Value> sources) {
    return reals.rectify(reals.saturate(reals.roundToFormat(reals.rounded(op, stem, std::move(sources)))));
  });
}

// All sources but the last are of 16 bits, and are widened first.
void mixedArithmetic(Lowering& in) {
  const Reals wide(in, in.type(0)), narrow(in, in.type(1));
  const unsigned last = in.operandCount() - 1;
  std::vector<Value> sources;
  for (unsigned operand = 1; operand < last; ++operand) sources.push_back(narrow.widenToSingle(narrow.source(operand)));
  sources.push_back(wide.source(last));
  const Op op = in.mnemonic() == "fma" ? Op::Fma : in.mnemonic() == "add" ? Op::FAdd : Op::FSub;
  in.result(wide.saturate(wide.rounded(op, op == Op::Fma ? "fma" : "add", std::move(sources))));
}

void floatAdd(Lowering& in) { floatArithmetic(in, Op::FAdd, "add"); }
void floatSub(Lowering& in) { floatArithmetic(in, Op::FSub, "add"); }
void floatMul(Lowering& in) { floatArithmetic(in, Op::FMul, "mul"); }
void floatFma(Lowering& in) { floatArithmetic(in, Op::Fma, "fma"); }
void floatDiv(Lowering& in) { floatArithmetic(in, Op::FDiv, "div"); }
void floatSqrt(Lowering& in) { floatArithmetic(in, Op::FSqrt, "sqrt"); }

void floatRcp(Lowering& in) {
  lowerElements(in, [](const Reals& reals, std::vector<Value> sources) {
    return reals.rounded(Op::FDiv, "div", {reals.number(1), sources[0]});
  });
}

void bfloatFma(Lowering& in) {
  lowerElements(in, [&](const Reals& reals, std::vector<Value> sources) {
    return reals.rectify(in.call("ferry_fma_bf16", ir::kF32, std::move(sources)));
  });
}

template <Op op>
void floatSign(Lowering& in) {
  lowerElements(in, [](const Reals& reals, std::vector<Value> sources) { return reals.apply(op, std::move(sources)); });
}

Value withSignOf(Lowering& in, Value magnitude, Value signBits) {
  ir::FloatLayout layout(magnitude->type);
  Value rest = in.bitAnd(in.asInteger(magnitude), layout.magnitude());
  return in.bitcast(magnitude->type, in.bitOr(rest, in.bitAnd(signBits, layout.sign)));
}

void floatCopysign(Lowering& in) {
  Value sign = in.asInteger(in.source(1));
  in.result(withSignOf(in, in.source(2), sign));
}

// A helper, as the IR's FMin and FMax do not put -0 below +0.
Value extremeOfTwo(const Reals& reals, Value a, Value b) {
  Lowering& in = reals.in();
  Value result = in.has("abs") ? reals.call(in.mnemonic(), {in.unary(Op::FAbs, a), in.unary(Op::FAbs, b)})
                               : reals.call(in.mnemonic(), {a, b});
  if (in.has("xorsign")) result = withSignOf(in, result, in.bitXor(in.asInteger(a), in.asInteger(b)));
  if (!in.has("NaN")) return result;
  Value nan = in.constant(reals.held(), ir::FloatLayout(reals.held()).nan());
  return in.select(in.binary(Op::FUnordered, a, b), nan, result);
}

void floatExtreme(Lowering& in) {
  if (in.operandCount() == 3 && in.has("xorsign") != in.has("abs")) in.invalid(".xorsign and .abs go together");
  lowerElements(in, [&](const Reals& reals, std::vector<Value> sources) {
    Value result = extremeOfTwo(reals, sources[0], sources[1]);
    return sources.size() == 3 ? extremeOfTwo(reals, result, sources[2]) : result;
  });
}

// On the bits, so that no flush mode can change the answer.
void floatTest(Lowering& in) {
  ir::FloatLayout layout(in.type().held);
  Value magnitude = in.bitAnd(in.asInteger(in.source(1)), layout.magnitude());
  Value finite = in.ult(magnitude, layout.infinity);
  Value nan = in.ult(layout.infinity, magnitude);
  Value subnormal = in.ult(in.sub(magnitude, 1), layout.smallestNormal - 1);
  Value normal = in.bitAnd(finite, in.bitNot(subnormal));  // The ISA counts zero as normal.
  Value answers[] = {finite, in.eq(magnitude, layout.infinity), in.bitNot(nan), nan, normal, subnormal};
  in.result(answers[in.which({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})]);
}

constexpr Rule kFloatRules[] = {
    {"add{<rnd>}{.ftz}{.sat}.f32", "=T, T, T", floatAdd},
    {"add{<rnd>}.f64", "=T, T, T", floatAdd, 13},
    {"add{.rn}{.ftz}{.sat}<half>", "=T, T, T", floatAdd, 53},
    {"sub{<rnd>}{.ftz}{.sat}.f32", "=T, T, T", floatSub},
    {"sub{<rnd>}.f64", "=T, T, T", floatSub, 13},
    {"sub{.rn}{.ftz}{.sat}<half>", "=T, T, T", floatSub, 53},
    {"mul{<rnd>}{.ftz}{.sat}.f32", "=T, T, T", floatMul},
    {"mul{<rnd>}.f64", "=T, T, T", floatMul, 13},
    {"mul{.rn}{.ftz}{.sat}<half>", "=T, T, T", floatMul, 53},
    {"fma<rnd>{.ftz}{.sat}.f32", "=T, T, T, T", floatFma, 20},
    {"fma<rnd>.f64", "=T, T, T, T", floatFma, 13},
    {"fma.rn{.ftz}{.sat|.relu}<half>", "=T, T, T, T", floatFma, 53},
    {"fma.rn{.relu}<bfloat>", "=T, T, T, T", bfloatFma, 80},
    // Old PTX may leave out mad's rounding.
    {"mad{<rnd>}{.ftz}{.sat}.f32", "=T, T, T, T", floatFma},
    {"mad{<rnd>}.f64", "=T, T, T, T", floatFma, 13},
    {"div<rnd>{.ftz}.f32", "=T, T, T", floatDiv, 20},
    {"div<rnd>.f64", "=T, T, T", floatDiv, 13},
    // The ISA has no .ftz for f64; NVIDIA's assembler takes it and flushes nothing.
    {"rcp<rnd>{.ftz}(.f32|.f64)", "=T, T", floatRcp, 13},
    {"sqrt<rnd>{.ftz}.f32", "=T, T", floatSqrt, 20},
    {"sqrt<rnd>.f64", "=T, T", floatSqrt, 13},
    {"abs{.ftz}(.f32|<half>)", "=T, T", floatSign<Op::FAbs>},
    {"abs(.f64|<bfloat>)", "=T, T", floatSign<Op::FAbs>, 13},
    {"neg{.ftz}(.f32|<half>)", "=T, T", floatSign<Op::FNeg>},
    {"neg(.f64|<bfloat>)", "=T, T", floatSign<Op::FNeg>, 13},
    {"min{.ftz}{.NaN}{.xorsign}{.abs}(.f32|<half>)", "=T, T, T", floatExtreme},
    {"min{.NaN}{.xorsign}{.abs}<bfloat>", "=T, T, T", floatExtreme, 80},
    {"min.f64", "=T, T, T", floatExtreme, 13},
    {"max{.ftz}{.NaN}{.xorsign}{.abs}(.f32|<half>)", "=T, T, T", floatExtreme},
    {"max{.NaN}{.xorsign}{.abs}<bfloat>", "=T, T, T", floatExtreme, 80},
    {"max.f64", "=T, T, T", floatExtreme, 13},
    {"copysign(.f32|.f64)", "=T, T, T", floatCopysign, 20},
    {"testp(.finite|.infinite|.number|.notanumber|.normal|.subnormal)(.f32|.f64)", "=pred, T", floatTest, 20},
    {"add{.rn}<bfloat>", "=T, T, T", floatAdd, 90},
    {"sub{.rn}<bfloat>", "=T, T, T", floatSub, 90},
    {"mul{.rn}<bfloat>", "=T, T, T", floatMul, 90},
    {"add{<rnd>}{.ftz}.f32x2", "=T, T, T", floatAdd, 100},
    {"sub{<rnd>}{.ftz}.f32x2", "=T, T, T", floatSub, 100},
    {"mul{<rnd>}{.ftz}.f32x2", "=T, T, T", floatMul, 100},
    {"fma<rnd>{.ftz}.f32x2", "=T, T, T, T", floatFma, 100},
    {"add{<rnd>}{.sat}.f32(.f16|.bf16)", "=T, U, T", mixedArithmetic, 100},
    {"sub{<rnd>}{.sat}.f32(.f16|.bf16)", "=T, U, T", mixedArithmetic, 100},
    {"fma<rnd>{.sat}.f32(.f16|.bf16)", "=T, U, U, T", mixedArithmetic, 100},
    {"min{.ftz}{.NaN}{.abs}.f32", "=T, T, T, T", floatExtreme, 100},
    {"max{.ftz}{.NaN}{.abs}.f32", "=T, T, T, T", floatExtreme, 100},
};

}  // namespace

Rules floatRules() { return kFloatRules; }

}  // namespace ferry::frontend
