// Comparison and selection, of integers and floats.
#include "frontend/instructions/compare.h"

#include "frontend/instructions/reals.h"
#include "support/numbers.h"

namespace ferry::frontend {

using ir::Op;
using ir::Value;

namespace {

// The IR has only "less" and "at most", so the others swap their operands.
struct Relation {
  Op unsignedOp, signedOp, floatOp;
  bool swapped;
};
constexpr Relation kEqual{Op::Eq, Op::Eq, Op::FEq, false}, kUnequal{Op::Ne, Op::Ne, Op::FNe, false};
constexpr Relation kBelow{Op::ULt, Op::SLt, Op::FLt, false}, kAtMost{Op::ULe, Op::SLe, Op::FLe, false};
constexpr Relation kAbove{Op::ULt, Op::SLt, Op::FLt, true}, kAtLeast{Op::ULe, Op::SLe, Op::FLe, true};

Value compareReals(const Reals& reals, Value a, Value b) {
  Lowering& in = reals.in();
  if (in.has("num") || in.has("nan")) {
    Value unordered = in.binary(Op::FUnordered, a, b);
    return in.has("nan") ? unordered : in.bitNot(unordered);
  }
  // A relation that holds for a NaN is the negation of the opposite one.
  constexpr Relation kRelations[] = {kEqual,   kUnequal, kBelow,   kAtMost, kAbove,  kAtLeast,
                                     kUnequal, kEqual,   kAtLeast, kAbove,  kAtMost, kBelow};
  int index = in.which({"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu"});
  if (kRelations[index].swapped) std::swap(a, b);
  Value holds = reals.apply(kRelations[index].floatOp, {a, b});
  return index < 6 ? holds : in.bitNot(holds);
}

// A verdict for each element of operands 1 and 2.
std::vector<Value> compareSources(Lowering& in, const ptx::Type& type) {
  if (!type.isFloat()) {
    Value a = in.source(1), b = in.source(2);
    return {compareIntegers(in, a, b, type.isSigned())};
  }
  if (in.has("ftz") && type == "f64") in.invalid(".ftz does not apply to .f64");
  Reals reals(in, type);
  std::vector<Value> verdicts;
  for (unsigned element = 0; element < reals.count(); ++element) {
    Value a = reals.source(1, element), b = reals.source(2, element);
    verdicts.push_back(compareReals(reals, a, b));
  }
  return verdicts;
}

// Applies .and, .or or .xor, with operand 3.
void combineVerdicts(Lowering& in, std::vector<Value>& verdicts) {
  constexpr Op kCombiners[] = {Op::And, Op::Or, Op::Xor};
  int combiner = in.which({"and", "or", "xor"});
  if ((combiner >= 0) != (in.operandCount() == 4)) in.invalid("a fourth operand goes with .and, .or or .xor");
  if (combiner < 0) return;
  for (Value& verdict : verdicts) verdict = in.binary(kCombiners[combiner], verdict, in.source(3));
}

void setPredicate(Lowering& in) {
  std::vector<Value> verdicts = compareSources(in, in.type());
  if (verdicts.size() == 1) verdicts.push_back(in.bitNot(verdicts[0]));
  combineVerdicts(in, verdicts);
  in.result(verdicts[0]);
  in.secondResult(verdicts[1]);
}

// True is 1.0 in a float, and all ones in an integer.
void setNumber(Lowering& in) {
  std::vector<Value> results = compareSources(in, in.type(1));
  combineVerdicts(in, results);
  const ptx::Type& type = in.type(0);
  ir::Type element = ir::integerOfBits(type.bits / results.size());
  Value truth = in.constant(element, lowBits(element.bits()));
  if (type.isFloat()) {
    const Reals reals(in, type);
    truth = in.asInteger(reals.encode(reals.number(1)));
  }
  for (Value& result : results) result = in.select(result, truth, 0);
  in.result(results.size() == 1 ? results[0] : in.concatenate(results));
}

void selectOn(Lowering& in, Value condition) {
  Value a = in.source(1), b = in.source(2);
  in.result(in.select(condition, a, b));
}

void selectByPredicate(Lowering& in) { selectOn(in, in.source(3)); }
void selectByInteger(Lowering& in) { selectOn(in, in.binary(Op::SLe, 0, in.source(3))); }

void selectByFloat(Lowering& in) {
  Reals reals(in, in.type(1));
  selectOn(in, reals.apply(Op::FLe, {reals.number(0), in.source(3)}));
}

constexpr std::string_view kSetpOperands = "=pred|pred, T, T, pred?";
constexpr std::string_view kSetOperands = "=T, U, U, pred?";

constexpr Rule kCompareRules[] = {
    {"setp(.eq|.ne){<bool>}<bits>", kSetpOperands, setPredicate},
    {"setp<relation>{<bool>}<int>", kSetpOperands, setPredicate},
    {"setp(.lo|.ls|.hi|.hs){<bool>}(.u16|.u32|.u64)", kSetpOperands, setPredicate},
    {"setp(<relation>|<unordered>){<bool>}{.ftz}(.f32|.f64|<half>)", kSetpOperands, setPredicate},
    {"set(.eq|.ne){<bool>}(.u32|.s32|.f32|.f16)<bits>", kSetOperands, setNumber},
    {"set<relation>{<bool>}(.u32|.s32|.f32|.f16)<int>", kSetOperands, setNumber},
    {"set(.lo|.ls|.hi|.hs){<bool>}(.u32|.s32|.f32|.f16)(.u16|.u32|.u64)", kSetOperands, setNumber},
    {"set(<relation>|<unordered>){<bool>}{.ftz}(.u32|.s32|.f32|.f16)(.f32|.f64)", kSetOperands, setNumber},
    {"set(<relation>|<unordered>){<bool>}{.ftz}(.u16|.s16|.u32|.s32|.f16).f16", kSetOperands, setNumber, 53},
    {"set(<relation>|<unordered>){<bool>}{.ftz}(.u32|.s32|.f16x2).f16x2", kSetOperands, setNumber, 53},
    {"setp(<relation>|<unordered>){<bool>}<bfloat>", kSetpOperands, setPredicate, 90},
    {"set(.eq|.ne){<bool>}.bf16<bits>", kSetOperands, setNumber, 90},
    {"set<relation>{<bool>}.bf16<int>", kSetOperands, setNumber, 90},
    {"set(<relation>|<unordered>){<bool>}.bf16<float>", kSetOperands, setNumber, 90},
    {"set(<relation>|<unordered>){<bool>}(.u16|.s16|.u32|.s32|.bf16).bf16", kSetOperands, setNumber, 90},
    {"set(<relation>|<unordered>){<bool>}(.u32|.s32|.bf16x2).bf16x2", kSetOperands, setNumber, 90},
    {"selp(<bits>|<int>|.f32|.f64)", "=T, T, T, pred", selectByPredicate},
    {"slct(<bits>|<int>|.f32|.f64).s32", "=T, T, T, U", selectByInteger},
    {"slct{.ftz}(<bits>|<int>|.f32|.f64).f32", "=T, T, T, U", selectByFloat},
};

}  // namespace

Value compareIntegers(Lowering& in, Value a, Value b, bool isSigned) {
  constexpr Relation kRelations[] = {kEqual,   kUnequal, kBelow,  kAtMost, kAbove,
                                     kAtLeast, kBelow,   kAtMost, kAbove,  kAtLeast};
  const Relation& relation = kRelations[in.which({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"})];
  if (relation.swapped) std::swap(a, b);
  return in.binary(isSigned ? relation.signedOp : relation.unsignedOp, a, b);
}

Rules compareRules() { return kCompareRules; }

}  // namespace ferry::frontend
