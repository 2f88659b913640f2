// Works around what IGC gets wrong.
#include <algorithm>
#include <set>

#include "ir/analysis/uniformity.h"
#include "ir/fold.h"
#include "passes/intel_gpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The a of `a - x`, and of `a + -x`.
bool isMinuend(Value user, size_t index) {
  return (user->op == Op::FSub && index == 0) || (user->op == Op::FAdd && user->operands[1 - index]->op == Op::FNeg);
}

// Whether the compiler may find it to be the constant +0, once it has unrolled loops and threaded jumps.
bool mayBecomeZero(Value value, std::set<Value>& seen) {
  if (value->isConstant()) return value->is(0);
  const bool passesOn = value->op == Op::Phi || value->op == Op::Select || value->op == Op::Bitcast;
  const auto choices = std::span(value->operands).subspan(value->op == Op::Select);
  return passesOn && seen.insert(value).second &&
         std::ranges::any_of(choices, [&](Value choice) { return mayBecomeZero(choice, seen); });
}

Value disguiseFloat(Builder& builder, Value value) {
  Value bits = builder.asInteger(value);
  return builder.bitcast(value->type, builder.bitXor(bits, builder.resize(bits->type, builder.opaqueZero())));
}

}  // namespace

void hideZeroMinuends(Function& function) {
  rewrite(function, [&](Builder& builder, Value difference) -> Value {
    for (size_t index = 0; index < 2; ++index) {
      std::set<Value> seen;
      if (isMinuend(difference, index) && mayBecomeZero(difference->operands[index], seen))
        difference->operands[index] = disguiseFloat(builder, difference->operands[index]);
    }
    return nullptr;
  });
}

void restoreSignsOfRoundings(Function& function) {
  rewrite(function, [&](Builder& builder, Value rounding) -> Value {
    if (rounding->op != Op::FRound || rounding->type != kF64) return nullptr;
    Value sign = builder.bitAnd(builder.asInteger(rounding->operands[0]), builder.i64(uint64_t{1} << 63));
    return builder.bitcast(kF64, builder.bitOr(builder.asInteger(builder.append(*rounding)), sign));
  });
}

void hideShuffledValues(Function& function, const abi::Target& target) {
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  std::vector<bool> isAtRisk(function.instructionCount());
  for (Value shuffle : function.instructions()) {
    if (shuffle->op != Op::Shuffle) continue;
    // A uniform lane may become a constant, once its loop is unrolled.
    const bool isBroadcast = uniformity.ofValue(shuffle->operands[2], shuffle->block->id) != Divergence::PerLane;
    isAtRisk[shuffle->id] = (isBroadcast && target.bugs.overwritesShuffledValues) ||
                            upperBound(function, shuffle->operands[1]) <= UINT16_MAX;
  }
  rewrite(function, [&](Builder& builder, Value shuffle) -> Value {
    if (isAtRisk[shuffle->id]) shuffle->operands[1] = builder.disguise(shuffle->operands[1]);
    return nullptr;
  });
}

void widenLoopFlags(Function& function) {
  for (const auto& block : function.blocks) {
    if (std::ranges::none_of(block->predecessors, [&](const Block* from) { return from->id >= block->id; })) continue;
    std::vector<Value> flags;
    std::ranges::copy_if(block->instructions, std::back_inserter(flags),
                         [](Value each) { return each->op == Op::Phi && each->type == kBool; });
    for (Value flag : flags) {
      Instruction wide{.op = Op::Phi, .type = kI32};
      for (size_t edge = 0; edge < flag->operands.size(); ++edge) {
        wide.operands.push_back(beforeEnd(function, block->predecessors[edge], [&](Builder& builder) {
          return builder.select(flag->operands[edge], builder.i32(1), 0);
        }));
      }
      // The flag keeps its users, and becomes a test of the word.
      flag->operands = {beforeEnd(function, block.get(), [&](Builder& builder) { return builder.append(wide); }),
                        function.constant(kI32, 0)};
      flag->op = Op::Ne;
    }
    std::ranges::stable_partition(block->instructions, [](Value each) { return each->op == Op::Phi; });
  }
}

}  // namespace ferry::ir::passes
