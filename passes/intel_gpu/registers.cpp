#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/analysis/uniformity.h"
#include "passes/intel_gpu/live_intervals.h"
#include "passes/intel_gpu/passes.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

// In instructions. A use is far if it comes this long after the value, and a copy serves a stretch of this length.
constexpr uint32_t kStretch = 64;
// Of instructions that are repeated to make a value again. A spill and its fills cost more.
constexpr uint32_t kMostRepeated = 6;

class Pressure {
 public:
  Pressure(const Function& function, uint32_t registers)
      : control_(function), uniformity_(control_), lifetimes_(function, control_.loops()), registers_(registers) {}

  const ControlFlow& control() const { return control_; }
  uint32_t stretchOf(Value instruction) const { return lifetimes_.placeOf(instruction) / kStretch; }
  bool isFar(Value value, Value user) const { return lifetimes_.placeOf(user) > lifetimes_.placeOf(value) + kStretch; }
  bool isPerLane(Value value) const {
    return value->block && uniformity_.ofValue(value, value->block->id) != Divergence::Uniform;
  }

  // If each value takes this many times its size. What all threads share takes next to nothing, as does a Bool.
  bool fits(const std::function<uint32_t(Value)>& weightOf) const {
    const uint32_t peak = lifetimes_.peak([&](Value value) {
      return isPerLane(value) && value->type != kBool ? weightOf(value) * divideRoundingUp(value->type.bits(), 32) : 0;
    });
    return peak <= registers_ - registers_ / 4;  // The compiler needs some for addresses and for what it starts early.
  }

 private:
  const ControlFlow control_;
  const Uniformity uniformity_;
  const LiveIntervals lifetimes_;
  uint32_t registers_;
};

bool isCheap(Value value) {
  const Typing typing = infoOf(value->op).typing;
  return (typing == Typing::IntBinary && !value->has(kDivision)) || typing == Typing::Bitwise ||
         typing == Typing::Shift || typing == Typing::Narrow || typing == Typing::Widen;
}

// Makes what follows from the thread's index again, near each use that is far from it.
class Repetition {
 public:
  Repetition(Function& function, uint32_t registers)
      : function_(function), pressure_(function, registers), costs_(function.instructionCount()) {}

  void run() {
    std::vector<bool> isRepeated(costs_.size());
    for (Value instruction : function_.instructions()) {
      costs_[instruction->id] = costOf(instruction);
      for (Value operand : instruction->operands) {
        if (isWorthRepeating(operand, instruction)) isRepeated[operand->id] = true;
      }
    }
    // Such a value is mostly an address, and the compiler keeps its sums with offsets too.
    if (pressure_.fits([&](Value value) { return isRepeated[value->id] ? 2 : 1; })) return;

    rewrite(function_, [&](Builder& builder, Value instruction) {
      if (std::exchange(stretch_, pressure_.stretchOf(instruction)) != stretch_) copies_.clear();
      for (Value& operand : instruction->operands) {
        if (isWorthRepeating(operand, instruction)) operand = repeat(builder, operand);
      }
      return nullptr;
    });
  }

 private:
  uint32_t costOf(Value value) const {
    if (!pressure_.isPerLane(value) || value->op == Op::LocalId) return 0;
    uint32_t cost = isCheap(value) ? 1 : kMostRepeated + 1;
    for (Value operand : value->operands) cost += costs_[operand->id];
    return std::min(cost, kMostRepeated + 1);
  }

  // Out of a loop the compiler would hoist the copies, and then keep them all.
  bool isWorthRepeating(Value value, Value user) const {
    if (user->op == Op::Phi || pressure_.control().loops().innermost(user->block->id) != Loops::kNone) return false;
    const uint32_t cost = costs_[value->id];
    return cost > 0 && cost <= kMostRepeated && value->type != kBool && pressure_.isFar(value, user);
  }

  // Each stretch starts from an index that seems to be another, or the compiler would merge the copies again.
  Value repeat(Builder& builder, Value value) {
    if (value->id >= costs_.size() && value->block) value = originals_.at(value);
    if (!value->block || !pressure_.isPerLane(value)) return value;
    Value& known = copies_[value->op == Op::LocalId ? nullptr : value];
    if (known && (!known->block || pressure_.control().dominators().dominates(known->block, builder.block())))
      return known;
    Instruction copy = *value;
    for (Value& operand : copy.operands) operand = repeat(builder, operand);
    known = builder.append(std::move(copy));
    if (value->op == Op::LocalId) known = builder.add(known, builder.mul(builder.opaqueZero(), stretch_));
    originals_.emplace(known, value);
    return known;
  }

  Function& function_;
  const Pressure pressure_;
  std::vector<uint32_t> costs_;
  uint32_t stretch_ = 0;
  std::unordered_map<Value, Value> copies_;  // In this stretch. The index is under null.
  std::unordered_map<Value, Value> originals_;
};

// The compiler makes one add3 of a sum and a later addition, however far apart, and so keeps both terms for it.
void sealSums(Function& function, uint32_t registers) {
  const Pressure pressure(function, registers);
  auto isPerLane = [&](Value value) { return pressure.isPerLane(value); };
  std::vector<bool> isFarAddend(function.instructionCount());
  for (Value sum : function.instructions()) {
    if (sum->op != Op::Add || sum->type != kI32) continue;
    for (Value addend : sum->operands) {
      if (addend->op == Op::Add && pressure.isFar(addend, sum) && std::ranges::all_of(addend->operands, isPerLane))
        isFarAddend[addend->id] = true;
    }
  }
  if (pressure.fits([&](Value value) { return isFarAddend[value->id] ? 2 : 1; })) return;
  if (!pressure.fits([](Value) { return 1; })) return;
  rewrite(function, [&](Builder& builder, Value value) {
    return isFarAddend[value->id] ? builder.bitXor(builder.append(*value), builder.opaqueZero()) : nullptr;
  });
}

}  // namespace

void rematerialiseIndices(Function& function, const abi::Target& target) {
  Repetition(function, target.tuning.registersPerThread).run();
  simplify(function);
}

void keepSums(Function& function, const abi::Target& target) { sealSums(function, target.tuning.registersPerThread); }

}  // namespace ferry::ir::passes
