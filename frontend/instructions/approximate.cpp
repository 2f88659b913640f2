// Floating-point functions for which the ISA gives only a bound on the error.
#include "frontend/instructions/reals.h"
#include "support/format.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

// Each form has a helper of its own name, such as ferry_rcp_approx_ftz_f32, which a target may replace.
void approximateSingle(Lowering& in) {
  std::vector<Value> sources;
  for (unsigned operand = 1; operand < in.operandCount(); ++operand) sources.push_back(in.source(operand));
  std::string helper =
      format("ferry_{}_{}{}_f32", in.mnemonic(), in.has("full") ? "full" : "approx", in.has("ftz") ? "_ftz" : "");
  in.result(in.call(Lowering::intern(helper), ir::kF32, std::move(sources)));
}

// In f32, whose subnormals lie far below any f16. Those of bf16 are f32's, and its ex2 flushes them too.
void approximateHalf(Lowering& in) {
  const char* helper = in.mnemonic() == "ex2" ? "ferry_ex2_approx_ftz_f32" : "ferry_tanh_approx_f32";
  lowerElements(in, [&](const Reals& reals, std::vector<Value> sources) {
    Value result = in.call(helper, ir::kF32, {reals.widenToSingle(sources[0])});
    return reals.isBfloat() ? reals.roundToFormat(result) : in.convert(Op::FConvert, ir::kF16, result);
  });
}

void approximateUpperWord(Lowering& in) {
  Value upper = in.field(ir::kI32, in.asInteger(in.source(1)), 32);
  const char* helper = Lowering::intern(format("ferry_{}_approx_ftz_f64", in.mnemonic()));
  in.result(in.concatenate(in.i32(0), in.call(helper, ir::kI32, {upper})));
}

void approximateDoubleRsqrt(Lowering& in) { in.result(in.call("ferry_rsqrt_approx_f64", ir::kF64, {in.source(1)})); }

constexpr Rule kApproximateRules[] = {
    {"div(.approx|.full){.ftz}.f32", "=T, T, T", approximateSingle},
    {"rcp.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"rcp.approx.ftz.f64", "=T, T", approximateUpperWord, 20},
    {"sqrt.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"rsqrt.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"rsqrt.approx.ftz.f64", "=T, T", approximateUpperWord, 20},
    {"rsqrt.approx.f64", "=T, T", approximateDoubleRsqrt, 13},
    {"sin.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"cos.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"lg2.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"ex2.approx{.ftz}.f32", "=T, T", approximateSingle},
    {"ex2.approx<half>", "=T, T", approximateHalf, 75},
    {"tanh.approx.f32", "=T, T", approximateSingle, 75},
    {"tanh.approx<half>", "=T, T", approximateHalf, 75},
    {"ex2.approx.ftz<bfloat>", "=T, T", approximateHalf, 90},
    {"tanh.approx<bfloat>", "=T, T", approximateHalf, 90},
};

}  // namespace

Rules approximateRules() { return kApproximateRules; }

}  // namespace ferry::frontend
