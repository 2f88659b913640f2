// cvt, between all integer and floating-point formats.
#include <cmath>

#include "frontend/instructions/reals.h"
#include "frontend/instructions/saturate.h"
#include "support/format.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

IntegerFormat integerFormatOf(const ptx::Type& type) { return {type.bits, type.isSigned()}; }

void checkConversionFlush(const Lowering& in) {
  if (in.has("ftz") && in.type(0) != "f32" && in.type(1) != "f32") in.invalid(".ftz needs an .f32 source or result");
}

void convertIntegers(Lowering& in) {
  Value value = in.source(1);
  bool isSigned = in.type(1).isSigned();
  if (in.has("sat")) value = saturateInteger(in, value, isSigned, integerFormatOf(in.type(0)));
  in.result(in.resize(in.type(0).held, value, isSigned));
}

void packIntegers(Lowering& in) {
  int index = in.which({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  IntegerFormat format{2u << index / 2, index % 2 == 1};
  Value packed = in.operandCount() == 4 ? in.source(3) : in.i32(0);
  for (unsigned operand : {1, 2}) {
    Value part = in.bitAnd(saturateInteger(in, in.source(operand), true, format), lowBits(format.bits));
    packed = in.bitOr(in.shl(packed, format.bits), part);
  }
  in.result(packed);
}

// Towards zero, and clamped. A NaN gives 0, but the top bit alone from f64 or to 64 bits.
Value truncateToInteger(Lowering& in, Value a, IntegerFormat to) {
  ir::Type type = ir::integerOfBits(to.bits);
  if (a->type == ir::kF32 && to.bits <= 32) {  // The common case has a helper, as GPUs do it in one instruction.
    Value word = in.call(to.isSigned ? "ferry_cvt_s32_f32" : "ferry_cvt_u32_f32", ir::kI32, {a});
    return in.resize(type, saturateInteger(in, word, to.isSigned, to));
  }
  Value tooLow = in.binary(Op::FLt, a, in.real(a->type, to.isSigned ? static_cast<double>(to.least()) : -0.5));
  Value tooHigh = in.binary(Op::FLe, in.real(a->type, std::exp2(to.bits - to.isSigned)), a);
  Value integer =
      in.resize(type, in.convert(to.isSigned ? Op::FToS : Op::FToU, to.bits == 64 ? ir::kI64 : ir::kI32, a));
  integer = in.select(tooHigh, to.largest(), in.select(tooLow, to.least(), integer));
  return in.select(isNan(in, a), uint64_t{1} << (to.bits - 1), integer);
}

void convertToInteger(Lowering& in) {
  checkConversionFlush(in);
  Reals from(in, in.type(1));
  Value value = from.source(1);
  if (!in.has("rzi")) value = from.roundToIntegral(value);
  in.result(truncateToInteger(in, from.widenToSingle(value), integerFormatOf(in.type(0))));
}

// To the format of `to`, as it is held there.
Value narrowFloat(const Reals& to, Value a) {
  Lowering& in = to.in();
  ir::Rounding rounding = roundingOf(in);
  // Devices may go from f64 to f16 by way of f32, and so round twice.
  if (rounding == ir::Rounding::NearestEven && !to.isBfloat() && a->type.bits() == 2 * to.held().bits()) {
    return to.append({.op = Op::FConvert, .type = to.held(), .operands = {a}});
  }
  std::string helper =
      format("ferry_cvt_{}f{}_f{}", to.isBfloat() ? "b" : "", to.isBfloat() ? 16 : to.held().bits(), a->type.bits());
  if (a->type == ir::kF64) a = in.asInteger(a);
  return to.append({.op = Op::Call,
                    .type = to.held(),
                    .callee = Lowering::intern(helper),
                    .operands = {a, roundingArgument(in, rounding)}});
}

void convertFromInteger(Lowering& in) {
  checkConversionFlush(in);
  Reals to(in, in.type(0));
  bool isSigned = in.type(1).isSigned();
  Value value = in.resize(in.type(1).bits == 64 ? ir::kI64 : ir::kI32, in.source(1), isSigned);
  // An integer that f32 must round is too large for f16 either way.
  ir::Type type = to.held() == ir::kF64 ? ir::kF64 : ir::kF32;
  bool exact = in.type(1).bits < type.bits() || to.held() == ir::kF16;
  value = exact || in.has("rn") ? in.convert(isSigned ? Op::SToF : Op::UToF, type, value)
                                : in.bitcast(type, integerToFloat(in, type, value, isSigned, roundingOf(in)));
  in.result(to.saturate(to.held() == ir::kF16 ? narrowFloat(to, value) : value));
}

void convertFloats(Lowering& in) {
  checkConversionFlush(in);
  Reals to(in, in.type(0)), from(in, in.type(1));
  unsigned toBits = in.type(0).bits, fromBits = in.type(1).bits;
  bool toIntegral = in.which({"rni", "rzi", "rmi", "rpi"}) >= 0;
  if ((in.which({"rn", "rz", "rm", "rp"}) >= 0) != (toBits < fromBits)) {
    in.invalid("exactly the conversions to a narrower float take .rn, .rz, .rm or .rp");
  }
  if (toIntegral && toBits != fromBits) in.invalid("a float is rounded to an integral value only within one type");

  Value value = from.source(1);
  if (toBits < fromBits) {
    value = narrowFloat(to, value);
  } else if (toBits > fromBits) {
    if (toBits > 2 * fromBits) value = in.convert(Op::FConvert, ir::kF32, value);
    value = to.append({.op = Op::FConvert, .type = to.held(), .operands = {value}});
  } else if (toIntegral) {
    value = to.roundToIntegral(value);
  } else if (in.has("ftz")) {
    value = flushSubnormal(in, value);
  }
  in.result(to.saturate(value));
}

void convertIntegerToBfloat(Lowering& in) {
  const bool isSigned = in.type(1).isSigned();
  Value value =
      in.call("ferry_cvt_bf16_integer", ir::kF32,
              {in.resize(ir::kI64, in.source(1), isSigned), in.i32(isSigned), roundingArgument(in, roundingOf(in))});
  in.result(Reals(in, in.type(0)).encode(value));
}

// Between bf16 and another float. f32 holds both 16-bit formats exactly.
void convertBfloat(Lowering& in) {
  checkConversionFlush(in);
  const Reals to(in, in.type(0)), from(in, in.type(1));
  Value value = from.widenToSingle(from.source(1));
  if (in.which({"rni", "rzi", "rmi", "rpi"}) >= 0) {
    value = from.roundToIntegral(value);
  } else if (in.type(0).bits == 16) {
    value = narrowFloat(to, value);
  } else if (to.held() == ir::kF64) {
    value = in.convert(Op::FConvert, ir::kF64, value);
  } else if (in.has("ftz")) {
    value = flushSubnormal(in, value);
  }
  in.result(to.encode(value));
}

// Replaces an infinity, in the bits of a float, by the largest finite value: one `step` below.
Value keepFinite(Lowering& in, Value bits, uint64_t step) {
  if (!in.has("satfinite")) return bits;
  ir::FloatLayout layout(bits->type == ir::kI16 ? ir::kF16 : ir::kF32);
  Value infinite = in.eq(in.bitAnd(bits, layout.magnitude()), layout.infinity);
  return in.select(infinite, in.sub(bits, step), bits);
}

// From f32 to f16 or bf16, or from two to a pair, whose upper half is the first.
void narrowToHalves(Lowering& in) {
  Reals to(in, in.type(0)), from(in, in.type(1));
  std::vector<Value> halves;
  for (unsigned operand = to.count(); operand > 0; --operand) {
    Value bits = in.asInteger(narrowFloat(to, from.rectify(in.source(operand))));
    unsigned spare = bits->type.bits() - 16;
    halves.push_back(in.field(ir::kI16, keepFinite(in, bits, uint64_t{1} << spare), spare));
  }
  in.result(halves.size() == 1 ? halves[0] : in.concatenate(halves));
}

// .rna rounds to nearest, with ties away from zero.
void narrowToTf32(Lowering& in) {
  constexpr uint32_t kStep = 1 << 13;
  Value a = Reals(in, in.type(1)).rectify(in.source(1)), bits = in.asInteger(a);
  Value bias = in.has("rz")    ? in.i32(0)
               : in.has("rna") ? in.i32(kStep / 2)
                               : in.add(in.bitAnd(in.lshr(bits, 13), 1), kStep / 2 - 1);
  Value rounded = in.select(isNan(in, a), ir::FloatLayout(ir::kF32).nan(), in.add(bits, bias));
  in.result(keepFinite(in, in.bitAnd(rounded, ~(kStep - 1)), kStep));
}

// A pair of floats of 8 bits or fewer. Those of 6 take a byte each.
std::string_view elementName(const ptx::Type& pair) { return pair.name.substr(0, pair.name.size() - 2); }

void narrowToSmallPair(Lowering& in) {
  const Reals from(in, in.type(1));
  const char* helper = Lowering::intern(format("ferry_cvt_{}_f32", elementName(in.type(0))));
  auto narrow = [&](unsigned element) {
    Value a = from.rectify(from.count() == 2 ? from.source(1, element) : from.source(2 - element));
    std::vector arguments{from.widenToSingle(a)};
    if (in.type(0) == "ue8m0x2") arguments.insert(arguments.end(), {in.i32(in.has("rp")), in.i32(in.has("satfinite"))});
    return in.call(helper, ir::kI32, std::move(arguments));
  };
  Value low = narrow(0);
  in.result(in.resize(in.type(0).held, in.bitOr(low, in.shl(narrow(1), in.type(0).bits / 2))));
}

void widenSmallPair(Lowering& in) {
  const Reals to(in, in.type(0));
  const unsigned width = in.type(1).bits / 2;
  const std::string helper = format("ferry_cvt_{}_{}", elementName(in.type(0)), elementName(in.type(1)));
  auto widen = [&](unsigned element) {
    Value bits = in.bitAnd(in.lshr(in.resize(ir::kI32, in.source(1)), width * element), lowBits(width));
    // e5m2 is the upper half of an f16.
    return to.encode(to.rectify(in.type(1) == "e5m2x2" ? in.field(ir::kF16, in.shl(bits, 8), 0)
                                                       : in.call(Lowering::intern(helper), to.held(), {bits})));
  };
  Value low = widen(0);
  in.result(in.concatenate(low, widen(1)));
}

constexpr Rule kConvertRules[] = {
    {"cvt{.sat}(.u8|.s8|<int>)(.u8|.s8|<int>)", "=T+, U+", convertIntegers},
    {"cvt<irnd>{.ftz}{.sat}(.u8|.s8|<int>)<float>", "=T+, U+", convertToInteger},
    {"cvt<rnd>{.ftz}{.sat}<float>(.u8|.s8|<int>)", "=T+, U+", convertFromInteger},
    {"cvt{<rnd>|<irnd>}{.ftz}{.sat}<float><float>", "=T+, U+", convertFloats},
    {"cvt{<rnd>}.f32.bf16", "=T+, U+", convertBfloat, 80},  // It is exact, but NVIDIA takes a rounding.
    {"cvt<rnd>{.ftz}.bf16.f32", "=T+, U+", narrowToHalves, 80},
    {"cvt(.rn|.rz){.relu}{.satfinite}(.f16|.bf16).f32", "=T+, U+", narrowToHalves, 80},
    {"cvt(.rn|.rz){.relu}{.satfinite}(.f16x2|.bf16x2).f32", "=T, U, U", narrowToHalves, 80},
    {"cvt.rna{.satfinite}.tf32.f32", "=T, U", narrowToTf32, 80},
    {"cvt.rn.satfinite{.relu}(.e4m3x2|.e5m2x2).f32", "=T, U, U", narrowToSmallPair, 89},
    {"cvt.rn.satfinite{.relu}(.e4m3x2|.e5m2x2).f16x2", "=T, U", narrowToSmallPair, 89},
    {"cvt.rn{.relu}.f16x2(.e4m3x2|.e5m2x2)", "=T, U", widenSmallPair, 89},
    {"cvt.pack.sat(.u16|.s16).s32", "=b32, s32, s32", packIntegers, 72},
    {"cvt.pack.sat(.u2|.s2|.u4|.s4|.u8|.s8).s32.b32", "=b32, s32, s32, b32", packIntegers, 72},
    {"cvt<irnd>{.sat}(.u8|.s8|<int>).bf16", "=T+, U+", convertToInteger, 90},
    {"cvt<rnd>.bf16(.u8|.s8|<int>)", "=T+, U+", convertIntegerToBfloat, 90},
    {"cvt{<rnd>}{.ftz}<float>.bf16", "=T+, U+", convertBfloat, 90},
    {"cvt{<rnd>}.bf16(.f16|.f64)", "=T+, U+", convertBfloat, 90},
    {"cvt{<irnd>}.bf16.bf16", "=T+, U+", convertBfloat, 90},
    {"cvt(.rn|.rz){.relu}.tf32.f32", "=T, U", narrowToTf32, 90},
    {"cvt(.rn|.rz){.relu}.satfinite.tf32.f32", "=T, U", narrowToTf32, 100},
    {"cvt.rn.satfinite{.relu}(.e2m1x2|.e2m3x2|.e3m2x2).f32", "=T+, U, U", narrowToSmallPair, 100},
    {"cvt.rn{.relu}.f16x2(.e2m1x2|.e2m3x2|.e3m2x2)", "=T, U+", widenSmallPair, 100},
    {"cvt(.rz|.rp){.satfinite}.ue8m0x2.f32", "=T, U, U", narrowToSmallPair, 100},
    {"cvt(.rz|.rp){.satfinite}.ue8m0x2.bf16x2", "=T, U", narrowToSmallPair, 100},
    {"cvt.rn.bf16x2.ue8m0x2", "=T, U", widenSmallPair, 100},
};

}  // namespace

Rules convertRules() { return kConvertRules; }

}  // namespace ferry::frontend
