#include "frontend/instructions/lowering.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

template <Op kOp>
void lowerBitwise(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  in.result(in.binary(kOp == Op::LShr && in.type().isSigned() ? Op::AShr : kOp, a, b));
}

// The function of `inputs` whose truth table is `table`, with the first input as the index's highest bit.
Value fromTruthTable(Lowering& in, std::span<const Value> inputs, unsigned table) {
  if (inputs.empty()) return in.i32(table ? -1 : 0);
  unsigned half = 1 << (inputs.size() - 1), all = (1 << half) - 1;
  unsigned ifSet = table >> half, ifClear = table & all;
  auto rest = [&](unsigned part) { return fromTruthTable(in, inputs.subspan(1), part); };
  if (ifSet == ifClear) return rest(ifSet);
  if (ifSet == all) return in.bitOr(inputs[0], rest(ifClear));
  Value change = in.bitAnd(inputs[0], rest(ifSet ^ ifClear));
  return in.bitXor(change, rest(ifClear));
}

void lowerLop3(Lowering& in) {
  if (in.number(4) > 0xff) in.invalid("the truth table must be below 256");
  Value bits = fromTruthTable(in, {{in.source(1), in.source(2), in.source(3)}}, in.number(4));
  if (in.operandCount() == 6) {
    Value other = in.source(5);
    in.secondResult(in.binary(in.has("and") ? Op::And : Op::Or, in.ne(bits, 0), other));
  }
  in.result(bits);
}

// A count of bits, as .clamp or .wrap says.
Value boundedCount(Lowering& in, unsigned index) {
  return in.has("wrap") ? in.bitAnd(in.source(index), 31) : in.binary(Op::UMin, in.source(index), 32);
}

void lowerFunnelShift(Lowering& in) {
  Value low = in.source(1), high = in.source(2), count = boundedCount(in, 3), rest = in.sub(32, count);
  Value fromHigh = in.shl(high, in.has("l") ? count : rest);
  in.result(in.bitOr(fromHigh, in.lshr(low, in.has("l") ? rest : count)));
}

Value lowMask(Lowering& in, ir::Type type, Value count) { return in.bitNot(in.shl(in.constant(type, -1), count)); }

void lowerBfe(Lowering& in) {
  Value a = in.source(1), start = in.bitAnd(in.source(2), 0xff), length = in.bitAnd(in.source(3), 0xff);
  if (!in.type().isSigned()) {
    Value shifted = in.lshr(a, start);
    return in.result(in.bitAnd(shifted, lowMask(in, a->type, length)));
  }
  Value spare = in.sub(a->type.bits(), in.binary(Op::UMin, length, a->type.bits()));
  in.result(in.ashr(in.shl(in.ashr(a, start), spare), spare));
}

void lowerBfi(Lowering& in) {
  Value field = in.source(1), base = in.source(2), start = in.bitAnd(in.source(3), 0xff);
  Value mask = in.shl(lowMask(in, base->type, in.bitAnd(in.source(4), 0xff)), start);
  Value kept = in.bitAnd(base, in.bitNot(mask));
  in.result(in.bitOr(kept, in.bitAnd(in.shl(field, start), mask)));
}

void lowerSzext(Lowering& in) {
  Value a = in.source(1), spare = in.sub(32, boundedCount(in, 2));
  in.result(in.binary(in.type().isSigned() ? Op::AShr : Op::LShr, in.shl(a, spare), spare));
}

void lowerBmsk(Lowering& in) {
  Value start = boundedCount(in, 1);
  in.result(in.shl(lowMask(in, ir::kI32, boundedCount(in, 2)), start));
}

template <Op kOp>
void lowerBitCount(Lowering& in) {
  in.result(in.resize(ir::kI32, in.unary(kOp, in.source(1))));
}

void lowerBfind(Lowering& in) {
  Value a = in.source(1);
  unsigned top = a->type.bits() - 1;
  if (in.type().isSigned()) a = in.bitXor(a, in.ashr(a, top));
  Value zeros = in.resize(ir::kI32, in.unary(Op::Clz, a));
  in.result(in.has("shiftamt") ? in.select(in.eq(a, 0), -1, zeros) : in.sub(top, zeros));
}

void lowerBrev(Lowering& in) {
  Value a = in.source(1);
  std::vector<Value> words;
  for (unsigned end = a->type.bits(); end > 0; end -= 32)
    words.push_back(in.call("ferry_reverse_bits", ir::kI32, {in.field(ir::kI32, a, end - 32)}));
  in.result(in.concatenate(words));
}

void lowerPrmt(Lowering& in) {
  // For each mode, the generic selectors that the values 0 to 3 stand for.
  constexpr uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                 0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Value a = in.source(1), b = in.source(2), selector = in.source(3);
  if (int mode = in.which({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}); mode >= 0) {
    selector = in.resize(ir::kI32, in.lshr(in.i64(kModes[mode]), in.shl(in.bitAnd(selector, 3), 4)));
  }
  in.result(in.call("ferry_permute", ir::kI32, {a, b, in.bitAnd(selector, 0xffff)}));
}

void lowerFns(Lowering& in) {
  in.result(in.call("ferry_find_nth_set", ir::kI32, {in.source(1), in.source(2), in.source(3)}));
}

constexpr Rule kBitsRules[] = {
    {"and(<bits>|.pred)", "=T, T, T", lowerBitwise<Op::And>},
    {"or(<bits>|.pred)", "=T, T, T", lowerBitwise<Op::Or>},
    {"xor(<bits>|.pred)", "=T, T, T", lowerBitwise<Op::Xor>},
    {"not(<bits>|.pred)", "=T, T", [](Lowering& in) { in.result(in.bitNot(in.source(1))); }},
    {"cnot<bits>", "=T, T", [](Lowering& in) { in.result(in.resize(in.type().held, in.eq(in.source(1), 0))); }},
    {"lop3.b32", "=T, T, T, T, #", lowerLop3, 50},
    {"lop3(.and|.or).b32", "=T|pred, T, T, T, #, pred", lowerLop3, 70},
    {"shl<bits>", "=T, T, u32", lowerBitwise<Op::Shl>},
    {"shr(<bits>|<int>)", "=T, T, u32", lowerBitwise<Op::LShr>},
    {"shf(.l|.r)(.clamp|.wrap).b32", "=T, T, T, u32", lowerFunnelShift, 32},
    {"bfe<word>", "=T, T, u32, u32", lowerBfe, 20},
    {"bfi(.b32|.b64)", "=T, T, T, u32, u32", lowerBfi, 20},
    {"szext(.clamp|.wrap)(.u32|.s32)", "=T, T, u32", lowerSzext, 70},
    {"bmsk(.clamp|.wrap).b32", "=T, T, T", lowerBmsk, 70},
    {"popc(.b32|.b64)", "=u32, T", lowerBitCount<Op::Popcount>, 20},
    {"clz(.b32|.b64)", "=u32, T", lowerBitCount<Op::Clz>, 20},
    {"bfind{.shiftamt}<word>", "=u32, T", lowerBfind, 20},
    {"brev(.b32|.b64)", "=T, T", lowerBrev, 20},
    {"fns.b32", "=T, T, T, T", lowerFns, 30},
    {"prmt.b32{.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}", "=T, T, T, T", lowerPrmt, 20},
};

}  // namespace

Rules bitsRules() { return kBitsRules; }

}  // namespace ferry::frontend
