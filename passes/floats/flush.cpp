#include <algorithm>

#include "ir/floats.h"
#include "passes/floats/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

constexpr FloatLayout kSingle(kF32);
constexpr uint64_t kSingleOne = 0x3f80'0000;

bool holdsSingles(Value value) { return value->type.scalar == Scalar::F32; }

bool isSubnormalConstant(Value value) {
  return value->isConstant() && (value->immediate & kSingle.magnitude()) - 1 < kSingle.smallestNormal - 1;
}

bool callsHelperLike(Value instruction, std::initializer_list<std::string_view> parts) {
  return instruction->callee && std::ranges::any_of(parts, [&](std::string_view part) {
           return std::string_view(instruction->callee).find(part) != std::string_view::npos;
         });
}

bool isMinOrMax(Value instruction) {
  return instruction->op == Op::FMin || instruction->op == Op::FMax ||
         callsHelperLike(instruction, {"ferry_min_f", "ferry_max_f"});
}

// Whether a flush mode could change the result of an instruction that does not flush.
bool needsSubnormals(Value instruction) {
  if (!holdsSingles(instruction) && std::ranges::none_of(instruction->operands, holdsSingles)) return false;
  if (instruction->callee) return !callsHelperLike(instruction, {"_ftz_", "_cvt_", "_tanh_"});
  switch (instruction->op) {
    case Op::FNeg:
    case Op::FAbs:
    case Op::FUnordered: return false;
    case Op::FRound: return instruction->rounding == Rounding::Down || instruction->rounding == Rounding::Up;
    case Op::FConvert: return instruction->type == kF64 || instruction->operands[0]->type == kF64;
    case Op::Atomic: return instruction->access.space != Space::Global;  // Where NVIDIA's flushes too.
    default: break;
  }
  Typing typing = infoOf(instruction->op).typing;
  if (typing == Typing::FloatCompare) {  // A subnormal stands to a normal number as zero does.
    return std::ranges::none_of(instruction->operands, [](Value operand) {
      return operand->isConstant() && (operand->immediate & kSingle.infinity);
    });
  }
  return typing == Typing::FloatUnary || typing == Typing::FloatBinary || typing == Typing::FloatTernary;
}

// Whether a flush mode is sure to act on this: no compiler will make it a mere move or change of sign.
bool obeysFlushMode(Value instruction) {
  auto has = [&](uint64_t bits) {
    return std::ranges::any_of(instruction->operands, [&](Value operand) { return operand->is(bits); });
  };
  bool hasUnit = has(kSingleOne) || has(kSingle.sign | kSingleOne);
  switch (instruction->op) {
    case Op::FNeg:
    case Op::FAbs: return false;
    case Op::FAdd: return !has(kSingle.sign);
    case Op::FSub: return !has(kSingle.sign) && !has(0);
    case Op::FMul:
    case Op::FDiv: return !hasUnit;
    case Op::Fma: return !hasUnit || !has(kSingle.sign);
    case Op::Call: return isMinOrMax(instruction);
    default: return true;
  }
}

// Whether it is zero or has a magnitude of at least 1.
bool cannotShrink(Value factor) {
  return factor->op == Op::UToF || factor->op == Op::SToF ||
         (factor->isConstant() && (factor->immediate & kSingle.magnitude()) >= kSingleOne);
}

// Whether a result can be subnormal though no operand is.
bool canUnderflow(Value instruction) {
  switch (instruction->op) {
    case Op::FNeg:
    case Op::FAbs:
    case Op::FSqrt:
    case Op::FRound:
    case Op::UToF:
    case Op::SToF:
    case Op::Select:
    case Op::Phi: return false;
    case Op::FMul: return std::ranges::none_of(instruction->operands, cannotShrink);
    case Op::FConvert: return instruction->operands[0]->type == kF64;
    default: return !isMinOrMax(instruction) && !callsHelperLike(instruction, {"_ftz_"});
  }
}

// Which values may be subnormal.
class Subnormals {
 public:
  explicit Subnormals(const Function& function) : possible_(function.instructionCount()) {
    for (bool changed = true; changed;) {
      changed = false;
      for (Value value : function.instructions()) {
        if (value->type != kF32 || value->flushes || possible_[value->id]) continue;
        bool inherits = !callsHelperLike(value, {"_ftz_"}) &&
                        std::ranges::any_of(value->operands, [&](Value a) { return possibleIn(a); });
        if (canUnderflow(value) || inherits) changed = possible_[value->id] = true;
      }
    }
  }

  // Values made since the analysis are flushed ones.
  bool possibleIn(Value value) const {
    return value->type == kF32 &&
           (isSubnormalConstant(value) || (value->id < possible_.size() && possible_[value->id]));
  }

 private:
  std::vector<bool> possible_;
};

}  // namespace

void lowerFlushes(Function& function, const abi::Target& target) {
  bool anyFlushes = false, anyNeedsSubnormals = false;
  for (Value instruction : function.instructions()) {
    anyFlushes |= instruction->flushes;
    anyNeedsSubnormals |= !instruction->flushes && needsSubnormals(instruction);
  }
  if (!anyFlushes) return;
  function.flushesEverywhere = target.has.flushMode && !anyNeedsSubnormals;
  auto leftToDevice = [&](Value value) {
    return function.flushesEverywhere && value->flushes && obeysFlushMode(value);
  };

  // Marks the values whose bits matter: those with a user that the device does not flush for.
  std::vector<bool> exposed(function.instructionCount());
  for (Value user : function.instructions()) {
    if (leftToDevice(user)) continue;
    for (Value operand : user->operands) exposed[operand->id] = true;
  }

  Subnormals subnormals(function);
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    bool changesOnlySign = instruction->op == Op::FNeg || instruction->op == Op::FAbs;
    bool isExplicit =
        instruction->flushes && !leftToDevice(instruction) && (!changesOnlySign || exposed[instruction->id]);
    instruction->flushes = false;
    if (!isExplicit) return nullptr;
    for (Value& operand : instruction->operands) {
      if (subnormals.possibleIn(operand)) operand = flushSubnormal(builder, operand);
    }
    if (instruction->type != kF32 || !canUnderflow(instruction)) return nullptr;
    return flushSubnormal(builder, builder.append(*instruction));
  });
}

}  // namespace ferry::ir::passes
