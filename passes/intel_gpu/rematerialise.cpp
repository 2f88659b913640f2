#include <algorithm>
#include <unordered_map>
#include <utility>

#include "passes/intel_gpu/passes.h"
#include "passes/intel_gpu/pressure.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// In instructions, to recompute one value. A spill and its fills cost more.
constexpr uint32_t kMostCost = 6;

bool isCheap(Value value) {
  const Typing typing = infoOf(value->op).typing;
  return (typing == Typing::IntBinary && !value->has(kDivision)) || typing == Typing::Bitwise ||
         typing == Typing::Shift || typing == Typing::Narrow || typing == Typing::Widen;
}

// One copy of a value serves all far uses in a window of instructions.
class Rematerialisation {
 public:
  Rematerialisation(Function& function, const abi::Target& target)
      : function_(function), pressure_(function, target), costs_(function.instructionCount()) {}

  void run() {
    std::vector<bool> isRecomputed(costs_.size());
    for (Value instruction : function_.instructions()) {
      costs_[instruction->id] = costOf(instruction);
      for (Value operand : instruction->operands) {
        if (isWorthRecomputing(operand, instruction)) isRecomputed[operand->id] = true;
      }
    }
    // Such a value counts twice: it is mostly an address, and the compiler keeps its sums with offsets live too.
    if (pressure_.fits([&](Value value) { return isRecomputed[value->id] ? 2 : 1; })) return;

    rewrite(function_, [&](Builder& builder, Value instruction) {
      if (std::exchange(window_, pressure_.windowOf(instruction)) != window_) copies_.clear();
      for (Value& operand : instruction->operands) {
        if (isWorthRecomputing(operand, instruction)) operand = recompute(builder, operand);
      }
      return nullptr;
    });
  }

 private:
  uint32_t costOf(Value value) const {
    if (!pressure_.isDivergent(value) || value->op == Op::LocalId) return 0;
    uint32_t cost = isCheap(value) ? 1 : kMostCost + 1;
    for (Value operand : value->operands) cost += costs_[operand->id];
    return std::min(cost, kMostCost + 1);
  }

  // Never for a use in a loop: the compiler would hoist the copies out of it, and then keep them all live.
  bool isWorthRecomputing(Value value, Value user) const {
    if (user->op == Op::Phi || pressure_.control().loops().innermost(user->block->id) != Loops::kNone) return false;
    const uint32_t cost = costs_[value->id];
    return cost > 0 && cost <= kMostCost && value->type != kBool && pressure_.isFar(value, user);
  }

  // Each window adds another multiple of an opaque zero to the index, or the compiler would merge the copies again.
  Value recompute(Builder& builder, Value value) {
    if (value->id >= costs_.size() && value->block) value = originals_.at(value);
    if (!value->block || !pressure_.isDivergent(value)) return value;
    Value& known = copies_[value->op == Op::LocalId ? nullptr : value];
    if (known && (!known->block || pressure_.control().dominators().dominates(known->block, builder.block())))
      return known;
    Instruction copy = *value;
    for (Value& operand : copy.operands) operand = recompute(builder, operand);
    known = builder.append(std::move(copy));
    if (value->op == Op::LocalId) known = builder.add(known, builder.mul(builder.opaqueZero(), window_));
    originals_.emplace(known, value);
    return known;
  }

  Function& function_;
  const Pressure pressure_;
  std::vector<uint32_t> costs_;
  uint32_t window_ = 0;
  std::unordered_map<Value, Value> copies_;     // In this window. The index is under null.
  std::unordered_map<Value, Value> originals_;  // Of each copy.
};

}  // namespace

void rematerialiseIndices(Function& function, const abi::Target& target) {
  Rematerialisation(function, target).run();
  simplify(function);
}

}  // namespace ferry::ir::passes
