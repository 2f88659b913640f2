#include "frontend/instructions/lowering.h"
#include "frontend/lowering/frame.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

template <Op kUnsigned, Op kSigned = kUnsigned>
void lowerIntegerBinary(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  in.result(in.binary(in.type().isSigned() ? kSigned : kUnsigned, a, b));
}

// On one 32-bit integer, or on each of a pair of 16 bits.
template <Op kUnsigned, Op kSigned = kUnsigned>
void lowerPackedBinary(Lowering& in) {
  const ir::Type element = in.type().name.ends_with("x2") ? ir::kI16 : ir::kI32;
  std::vector<Value> results;
  for (unsigned bit = 0; bit < in.type().bits; bit += element.bits()) {
    Value a = in.field(element, in.source(1), bit), b = in.field(element, in.source(2), bit);
    Value result = in.binary(in.type().isSigned() ? kSigned : kUnsigned, a, b);
    results.push_back(in.has("relu") ? in.binary(Op::SMax, result, 0) : result);
  }
  in.result(in.concatenate(results));
}

Value saturatedSum(Lowering& in, Op op, Value a, Value b) {
  Value exact = in.binary(op, in.resize(ir::kI64, a, true), in.resize(ir::kI64, b, true));
  return in.resize(ir::kI32, in.binary(Op::SMin, in.binary(Op::SMax, exact, INT32_MIN), INT32_MAX));
}

template <Op kOp>
void lowerSaturating(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  in.result(saturatedSum(in, kOp, a, b));
}

// The part of the product of the first two sources that .lo, .hi or .wide names.
Value integerProduct(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  bool isSigned = in.type().isSigned();
  if (in.has("hi")) return in.binary(isSigned ? Op::SMulHi : Op::UMulHi, a, b);
  ir::Type type = in.has("wide") ? ir::integerOfBits(2 * a->type.bits()) : a->type;
  Value wideA = in.resize(type, a, isSigned);
  return in.mul(wideA, in.resize(type, b, isSigned));
}

Value product24(Lowering& in) {
  bool isSigned = in.type().isSigned();
  ir::Type type = in.has("hi") ? ir::kI64 : ir::kI32;
  auto low24 = [&](unsigned index) {
    return in.resize(type, in.binary(isSigned ? Op::AShr : Op::LShr, in.shl(in.source(index), 8), 8), isSigned);
  };
  Value a = low24(1);
  return in.field(ir::kI32, in.mul(a, low24(2)), in.has("hi") ? 16 : 0);
}

// mul and mad alike.
template <Value (*kProduct)(Lowering&)>
void lowerMultiply(Lowering& in) {
  Value product = kProduct(in);
  if (in.operandCount() == 3) return in.result(product);
  in.result(in.has("sat") ? saturatedSum(in, Op::Add, product, in.source(3)) : in.add(product, in.source(3)));
}

// After a subtraction the flag holds the inverse of the borrow, which shows when the two kinds of chain are mixed.
void lowerCarrying(Lowering& in) {
  bool subtracts = in.mnemonic().starts_with("sub"), multiplies = in.mnemonic().starts_with("mad");
  Value a = multiplies ? integerProduct(in) : in.source(1), b = in.source(multiplies ? 3 : 2);
  auto step = [&](Value x, Value y) {
    Value z = subtracts ? in.sub(x, y) : in.add(x, y);
    return std::pair(z, subtracts ? in.ult(x, y) : in.ult(z, x));
  };
  auto flagOf = [&](Value bit) { return subtracts ? in.bitNot(bit) : bit; };
  auto [total, carry] = step(a, b);
  if (in.mnemonic().ends_with('c')) {
    auto [withCarry, carriesAgain] = step(total, in.resize(a->type, flagOf(in.read(in.frame().carry()))));
    total = withCarry;
    carry = in.bitOr(carry, carriesAgain);
  }
  if (in.has("cc")) in.write(in.frame().carry(), flagOf(carry));
  in.result(total);
}

void lowerSad(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  bool isSigned = in.type().isSigned();
  Value larger = in.binary(isSigned ? Op::SMax : Op::UMax, a, b);
  Value distance = in.sub(larger, in.binary(isSigned ? Op::SMin : Op::UMin, a, b));
  in.result(in.add(distance, in.source(3)));
}

// PTX leaves the result of dividing by zero to the machine, and NVIDIA's gives all ones. In SPIR-V that is undefined
// behaviour, which an optimiser may spread. So is overflow by -1, a divisor that LLVM also gets wrong for AMD where it
// can see that both operands are narrow.
template <Op kUnsigned, Op kSigned>
void lowerDivision(Lowering& in) {
  Value a = in.source(1), b = in.source(2);
  bool isSigned = in.type().isSigned();
  Value divisor = isSigned ? in.select(in.ult(in.add(b, 1), 2), 1, b) : in.binary(Op::UMax, b, 1);
  Value result = in.binary(isSigned ? kSigned : kUnsigned, a, divisor);
  if (isSigned && kSigned == Op::SDiv) result = in.select(in.eq(b, -1), in.sub(0, a), result);
  in.result(in.select(in.eq(b, 0), -1, result));
}

void lowerIntegerAbs(Lowering& in) {
  Value a = in.source(1);
  in.result(in.binary(Op::SMax, a, in.sub(0, a)));
}

void lowerDp4a(Lowering& in) {
  auto sign = [&](unsigned index) { return in.type(index).isSigned() ? "s" : "u"; };
  const char* helper = in.intern(std::string("ferry_dot4_") + sign(0) + sign(1));
  in.result(in.call(helper, ir::kI32, {in.source(1), in.source(2), in.source(3)}));
}

void lowerDp2a(Lowering& in) {
  Value halves = in.source(1), bytes = in.source(2), sum = in.source(3);
  for (unsigned i = 0; i < 2; ++i) {
    Value half = in.resize(ir::kI32, in.field(ir::kI16, halves, 16 * i), in.type(0).isSigned());
    Value byte = in.resize(ir::kI32, in.field(ir::kI8, bytes, 8 * i + (in.has("hi") ? 16 : 0)), in.type(1).isSigned());
    sum = in.add(sum, in.mul(half, byte));
  }
  in.result(sum);
}

constexpr Rule kIntegerRules[] = {
    {"add<int>", "=T, T, T", lowerIntegerBinary<Op::Add>},
    {"add.sat.s32", "=T, T, T", lowerSaturating<Op::Add>},
    {"sub<int>", "=T, T, T", lowerIntegerBinary<Op::Sub>},
    {"sub.sat.s32", "=T, T, T", lowerSaturating<Op::Sub>},
    {"mul(.lo|.hi)<int>", "=T, T, T", lowerMultiply<integerProduct>},
    {"mul.wide(.u16|.u32|.s16|.s32)", "=2T, T, T", lowerMultiply<integerProduct>},
    {"mad(.lo|.hi)<int>", "=T, T, T, T", lowerMultiply<integerProduct>},
    {"mad.wide(.u16|.u32|.s16|.s32)", "=2T, T, T, 2T", lowerMultiply<integerProduct>},
    {"mad.hi.sat.s32", "=T, T, T, T", lowerMultiply<integerProduct>},
    {"mul24(.lo|.hi)(.u32|.s32)", "=T, T, T", lowerMultiply<product24>},
    {"mad24(.lo|.hi)(.u32|.s32)", "=T, T, T, T", lowerMultiply<product24>},
    {"mad24.hi.sat.s32", "=T, T, T, T", lowerMultiply<product24>},
    {"sad<int>", "=T, T, T, T", lowerSad},
    {"div<int>", "=T, T, T", lowerDivision<Op::UDiv, Op::SDiv>},
    {"rem<int>", "=T, T, T", lowerDivision<Op::URem, Op::SRem>},
    {"abs(.s16|.s32|.s64)", "=T, T", lowerIntegerAbs},
    {"neg(.s16|.s32|.s64)", "=T, T", [](Lowering& in) { in.result(in.sub(0, in.source(1))); }},
    {"min<int>", "=T, T, T", lowerIntegerBinary<Op::UMin, Op::SMin>},
    {"max<int>", "=T, T, T", lowerIntegerBinary<Op::UMax, Op::SMax>},
    {"dp4a(.u32|.s32)(.u32|.s32)", "=b32, T, U, b32", lowerDp4a, 61},
    {"dp2a(.lo|.hi)(.u32|.s32)(.u32|.s32)", "=b32, T, U, b32", lowerDp2a, 61},
    {"add.cc<word>", "=T, T, T", lowerCarrying},
    {"addc{.cc}<word>", "=T, T, T", lowerCarrying},
    {"sub.cc<word>", "=T, T, T", lowerCarrying},
    {"subc{.cc}<word>", "=T, T, T", lowerCarrying},
    {"mad(.lo|.hi).cc<word>", "=T, T, T, T", lowerCarrying, 20},
    {"madc(.lo|.hi){.cc}<word>", "=T, T, T, T", lowerCarrying, 20},
    {"add(.u16x2|.s16x2)", "=T, T, T", lowerPackedBinary<Op::Add>, 90},
    {"min(.u16x2|.s16x2)", "=T, T, T", lowerPackedBinary<Op::UMin, Op::SMin>, 90},
    {"max(.u16x2|.s16x2)", "=T, T, T", lowerPackedBinary<Op::UMax, Op::SMax>, 90},
    {"min.relu(.s16x2|.s32)", "=T, T, T", lowerPackedBinary<Op::SMin>, 90},
    {"max.relu(.s16x2|.s32)", "=T, T, T", lowerPackedBinary<Op::SMax>, 90},
};

}  // namespace

Rules integerRules() { return kIntegerRules; }

}  // namespace ferry::frontend
