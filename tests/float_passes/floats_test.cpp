#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "ir/builder.h"
#include "ir/verifier.h"
#include "passes/floats/passes.h"

namespace ferry::ir::passes {
namespace {

class FloatPasses : public testing::Test {
 protected:
  Value input(Type type = kF32) { return builder.load(type, builder.i64(0), {}); }

  Value flushing(Op op, std::vector<Value> operands) {
    return builder.append({.op = op, .type = kF32, .flushes = true, .operands = std::move(operands)});
  }

  Value contractible(Op op, Value a, Value b) {
    return builder.append({.op = op, .type = a->type, .mayContract = true, .operands = {a, b}});
  }

  void finish(std::initializer_list<Value> results) {
    for (Value result : results) builder.store(builder.i64(0), result, {});
    builder.exit();
    function.sortBlocks();
    function.stage = Stage::Ssa;
  }

  long count(const std::function<bool(Value)>& wanted) {
    verify(function);
    return std::ranges::count_if(function.entry()->instructions, wanted);
  }
  long count(Op op) {
    return count([&](Value value) { return value->op == op; });
  }
  long calls(std::string_view helper) {
    return count([&](Value value) { return value->callee && value->callee == helper; });
  }
  long explicitFlushes() { return count(Op::Select); }

  Function function;
  Builder builder{function, function.addBlock()};
};

TEST_F(FloatPasses, AProductIsFusedIntoEachSum) {
  Value product = contractible(Op::FMul, input(), input());
  finish({contractible(Op::FAdd, input(), product), contractible(Op::FSub, product, input())});
  contractFloats(function);
  EXPECT_EQ(count(Op::Fma), 2);
}

TEST_F(FloatPasses, AProductThatIsNeededOrRoundedIsNotFused) {
  Value needed = contractible(Op::FMul, input(), input()), rounded = builder.binary(Op::FMul, input(), input());
  finish({needed, contractible(Op::FAdd, needed, rounded)});
  contractFloats(function);
  EXPECT_EQ(count(Op::Fma), 0);
}

TEST_F(FloatPasses, OnlyABoundedProductTakesTheShortFma) {
  auto number = [&](double value) { return builder.real(kF32, value); };
  auto fma = [&](Value a, double c) {
    return builder.call("ferry_fma_f32", kF32, {a, number(252), number(c), builder.i32(2)});
  };
  Value clamped = builder.binary(Op::FMin, builder.binary(Op::FMax, input(), number(0)), number(1));
  finish({fma(clamped, 0x1.8p23), fma(clamped, 300), fma(input(), 0x1.8p23)});
  foldByFloatRange(function);
  EXPECT_EQ(calls("ferry_fma_small_product_f32"), 1);
}

TEST_F(FloatPasses, AComparisonIsFoldedOnlyIfTheBoundSettlesIt) {
  auto number = [&](double value) { return builder.real(kF32, value); };
  Value byte = builder.convert(Op::UToF, kF32, builder.bitAnd(input(kI32), 0xff));
  Value angle = builder.binary(Op::FMul, byte, number(-2));
  Value clamped = builder.binary(Op::FMin, builder.binary(Op::FMax, input(), number(0)), number(1));
  Value overflowing = builder.binary(Op::FMul, builder.binary(Op::FMul, byte, number(0x1p127)), number(0));
  const std::vector<std::pair<Value, std::optional<bool>>> outcomes{
      {builder.binary(Op::FLe, number(511), angle), false},
      {builder.binary(Op::FLt, angle, number(511)), true},
      {builder.binary(Op::FLt, number(-511), angle), true},
      {builder.binary(Op::FLe, angle, number(-511)), false},
      {builder.binary(Op::FEq, angle, number(INFINITY)), false},
      {builder.binary(Op::FNe, angle, number(511)), true},
      {builder.binary(Op::FUnordered, angle, byte), false},
      {builder.binary(Op::FLe, angle, number(-510)), std::nullopt},
      {builder.binary(Op::FLt, angle, number(NAN)), std::nullopt},
      {builder.binary(Op::FLt, clamped, number(2)), std::nullopt},  // A signalling NaN may get through.
      {builder.binary(Op::FLt, overflowing, number(1)), std::nullopt},
  };
  std::vector<Value> selections;
  for (const auto& [comparison, outcome] : outcomes) selections.push_back(builder.select(comparison, byte, angle));
  finish({});
  foldByFloatRange(function);
  for (size_t index = 0; index < outcomes.size(); ++index) {
    Value condition = selections[index]->operands[0];
    EXPECT_EQ(condition->isConstant() ? std::optional(condition->is(true)) : std::nullopt, outcomes[index].second)
        << index;
  }
}

TEST_F(FloatPasses, OnlyABoundedConversionLosesItsClamp) {
  auto truncated = [&](uint32_t mask) {
    return builder.call("ferry_cvt_s32_f32", kI32,
                        {builder.convert(Op::UToF, kF32, builder.bitAnd(input(kI32), mask))});
  };
  finish({truncated(0x3fff'ffff), truncated(0x7fff'ffff)});  // The second may round up to 2^31.
  foldByFloatRange(function);
  EXPECT_EQ(count(Op::FToS), 1);
  EXPECT_EQ(calls("ferry_cvt_s32_f32"), 1);
}

TEST_F(FloatPasses, AValueIsNotFlushedTwice) {
  Value sum = flushing(Op::FAdd, {input(), builder.convert(Op::SToF, kF32, input(kI32))});
  finish({flushing(Op::FSqrt, {flushing(Op::FAbs, {sum})})});
  lowerFlushes(function, {});
  EXPECT_FALSE(function.flushesEverywhere);
  EXPECT_EQ(explicitFlushes(), 2);  // The load and the sum.
}

TEST_F(FloatPasses, AFlushModeServesAKernelThatAlwaysFlushes) {
  finish({flushing(Op::FAdd, {input(), flushing(Op::FNeg, {input()})})});
  lowerFlushes(function, {.has = {.flushMode = true}});
  EXPECT_TRUE(function.flushesEverywhere);
  EXPECT_EQ(explicitFlushes(), 0);
}

TEST_F(FloatPasses, AFlushModeIsNotTrustedWithAChangeOfSign) {
  finish({flushing(Op::FNeg, {input()})});
  lowerFlushes(function, {.has = {.flushMode = true}});
  EXPECT_EQ(explicitFlushes(), 1);
}

TEST_F(FloatPasses, OneUserOfSubnormalsForbidsAFlushMode) {
  finish({builder.call("ferry_unknown", kF32, {flushing(Op::FMul, {input(), input()})})});
  lowerFlushes(function, {.has = {.flushMode = true}});
  EXPECT_FALSE(function.flushesEverywhere);
  EXPECT_EQ(explicitFlushes(), 3);
}

TEST_F(FloatPasses, EmulationLeavesNoFloat64) {
  Value pair = input(kF64.vector(2)), sum = builder.binary(Op::FSub, builder.extract(pair, 1), builder.real(kF64, 1));
  Value chosen = builder.select(builder.binary(Op::FLt, sum, input(kF64)), sum, function.undefined(kF64));
  finish({builder.convert(Op::FConvert, kF32, chosen), builder.asInteger(sum)});
  emulateFloat64(function);
  auto isDouble = [](Value value) { return value->type.scalar == Scalar::F64; };
  EXPECT_EQ(count([&](Value value) { return isDouble(value) || std::ranges::any_of(value->operands, isDouble); }), 0);
  EXPECT_EQ(calls("ferry_add_f64"), 1);
}

TEST_F(FloatPasses, ALongRunOfFloat64TakesTurnsAtOneFma) {
  Value x = input(kF64), sum = x;
  for (int term = 0; term < 60; ++term) sum = builder.binary(term % 2 ? Op::FAdd : Op::FMul, sum, x);
  builder.barrier();
  finish({builder.binary(Op::FSub, builder.binary(Op::FMul, sum, sum), x)});
  rerollFloat64(function);
  verify(function);
  auto isArithmetic = [](Value value) { return value->type == kF64 && infoOf(value->op).typing != Typing::Own; };
  EXPECT_EQ(std::ranges::count_if(function.instructions(), isArithmetic), 2);  // One on each side of the barrier.
}

TEST_F(FloatPasses, ALittleFloat64IsNotShared) {
  finish({builder.binary(Op::FAdd, builder.binary(Op::FMul, input(kF64), input(kF64)), input(kF64))});
  rerollFloat64(function);
  EXPECT_EQ(count(Op::FAdd) + count(Op::FMul), 2);
}

TEST_F(FloatPasses, AHelperMayTakeAnotherHelpersResultAndAConstant) {
  finish({builder.binary(Op::FMax, builder.convert(Op::FConvert, kF64, input()), builder.real(kF64, 0))});
  emulateFloat64(function);
  EXPECT_EQ(calls("ferry_max_f64"), 1);
}

}  // namespace
}  // namespace ferry::ir::passes
