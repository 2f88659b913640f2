// An emulated f64 operation takes hundreds of instructions, and a real call would cost an Intel GPU its 32 lanes.
//
// So a run of operations in one block takes turns at one fma, in a loop. After each turn a switch picks the *step* that
// lies between that operation and the next. All threads take the same steps, so the loop adds no divergence.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "ir/builder.h"
#include "passes/floats/passes.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// A sum or product costs more as an fma, so a kernel with few is left alone.
constexpr long kMostUnshared = 48;
// Every value that waits for a later step has a phi with an operand for each step.
constexpr size_t kMostTurns = 64;

bool takesATurn(Value value) {
  return value->type == kF64 &&
         (value->op == Op::Fma || value->op == Op::FMul || value->op == Op::FAdd || value->op == Op::FSub);
}

std::array<Value, 3> asFmaOperands(Builder& builder, const Instruction& operation) {
  Value a = operation.operands[0], b = operation.operands[1];
  if (operation.op == Op::Fma) return {a, b, operation.operands[2]};
  if (operation.op == Op::FMul) return {a, b, builder.real(kF64, -0.0)};
  return {b, builder.real(kF64, operation.op == Op::FAdd ? 1 : -1), a};
}

// For each value, the index of its last user in its own block; or kElsewhere.
constexpr size_t kElsewhere = -1;

std::vector<size_t> findLastUses(const Function& function) {
  std::vector<size_t> lastUses(function.instructionCount());
  for (const auto& block : function.blocks) {
    for (size_t index = 0; Value user : block->instructions) {
      for (Value operand : user->operands) {
        bool isNear = operand->block == block.get() && user->op != Op::Phi;
        lastUses[operand->id] = std::max(lastUses[operand->id], isNear ? index : kElsewhere);
      }
      ++index;
    }
  }
  return lastUses;
}

// The indices of operations that can share a loop. It holds nothing that involves other threads.
using Turns = std::vector<size_t>;

std::vector<Turns> findRuns(const Block& block) {
  std::vector<Turns> runs(1);
  for (size_t index = 0; index < block.instructions.size(); ++index) {
    if (block.instructions[index]->has(kConvergent) || runs.back().size() == kMostTurns) runs.emplace_back();
    if (takesATurn(block.instructions[index])) runs.back().push_back(index);
  }
  std::erase_if(runs, [](const Turns& turns) { return turns.size() < 2; });
  return runs;
}

// The steps are made of copies. An original that is needed after the loop becomes a read of its variable.
class TurnLoop {
 public:
  TurnLoop(Function& function, Block& block, const std::vector<size_t>& lastUses)
      : function_(function), block_(block), lastUses_(lastUses), builder_(function, &block) {}

  void build(const Turns& turns) {
    Block* rest = splitBlock(function_, block_, turns.back() + 1);
    const std::vector<Value> run(block_.instructions.begin() + static_cast<ptrdiff_t>(turns.front()),
                                 block_.instructions.end() - 1);
    auto original = [&](size_t index) { return run[index - turns.front()]; };
    block_.instructions.resize(turns.front());

    Variable turn = builder_.variable(builder_.i32(0));
    for (Variable& operand : operands_) operand = function_.addVariable(kF64);
    prepareTurn(*run.front());

    Block *head = function_.addBlock(), *latch = function_.addBlock();
    builder_.moveTo(head);
    Instruction fma{.op = Op::Fma, .type = kF64};
    for (Variable operand : operands_) fma.operands.push_back(builder_.read(operand));
    Value result = builder_.append(std::move(fma));

    std::vector<Block*> steps;
    for (size_t step = 0; step + 1 < turns.size(); ++step) {
      builder_.moveTo(steps.emplace_back(function_.addBlock()));
      copies_ = {{original(turns[step]), result}};
      for (size_t index = turns[step] + 1; index < turns[step + 1]; ++index) {
        copies_[original(index)] = builder_.append(inThisStep(*original(index)));
      }
      prepareTurn(inThisStep(*original(turns[step + 1])));
      for (size_t index = turns[step]; index < turns[step + 1]; ++index) keep(original(index), turns[step + 1]);
      builder_.jump(latch);
    }

    builder_.moveTo(steps.emplace_back(function_.addBlock()));
    readBack(run.back(), builder_.variable(result));
    for (const Keeper& keeper : keepers_) {
      if (lastUses_[keeper.value->id] > turns.back()) readBack(keeper.value, keeper.variable);
    }
    builder_.jump(rest);

    builder_.moveTo(head);
    builder_.switchOn(builder_.read(turn), steps);
    builder_.moveTo(latch);
    builder_.write(turn, builder_.add(builder_.read(turn), 1));
    builder_.jump(head);
    builder_.moveTo(&block_);
    // Or they would seem to be live before the loop.
    for (const Keeper& keeper : keepers_) builder_.write(keeper.variable, function_.undefined(keeper.type));
    builder_.jump(head);
  }

 private:
  // A variable occupies its registers throughout the loop, so it keeps one value after another.
  struct Keeper {
    Variable variable;
    Type type;
    Value value;
  };

  Instruction inThisStep(Instruction instruction) {
    for (Value& operand : instruction.operands) {
      if (auto copy = copies_.find(operand); copy != copies_.end()) {
        operand = copy->second;
      } else if (auto keeper = std::ranges::find(keepers_, operand, &Keeper::value); keeper != keepers_.end()) {
        operand = builder_.read(keeper->variable);
      }
    }
    return instruction;
  }

  void prepareTurn(const Instruction& operation) {
    for (size_t index = 0; Value operand : asFmaOperands(builder_, operation))
      builder_.write(operands_[index++], operand);
  }

  // `end` is the index of the last instruction whose operands have been read.
  void keep(Value value, size_t end) {
    if (lastUses_[value->id] <= end) return;
    auto keeper = std::ranges::find_if(
        keepers_, [&](const Keeper& each) { return each.type == value->type && lastUses_[each.value->id] <= end; });
    if (keeper == keepers_.end())
      keeper = keepers_.insert(keeper, {function_.addVariable(value->type), value->type, {}});
    keeper->value = value;
    builder_.write(keeper->variable, copies_.at(value));
  }

  void readBack(Value value, Variable variable) {
    *value = {.op = Op::Read,
              .type = value->type,
              .id = value->id,
              .immediate = static_cast<uint32_t>(variable),
              .block = builder_.block()};
    builder_.block()->instructions.push_back(value);
  }

  Function& function_;
  Block& block_;
  const std::vector<size_t>& lastUses_;
  Builder builder_;
  std::array<Variable, 3> operands_{};
  std::unordered_map<Value, Value> copies_;  // Of the step that is being built.
  std::vector<Keeper> keepers_;
};

}  // namespace

void rerollFloat64(Function& function) {
  if (std::ranges::count_if(function.instructions(), takesATurn) <= kMostUnshared) return;
  const std::vector<size_t> lastUses = findLastUses(function);
  for (size_t index = function.blocks.size(); index-- > 0;) {
    Block& block = *function.blocks[index];
    // From the end, so that the indices of earlier runs stay true.
    for (const Turns& turns : findRuns(block) | std::views::reverse) TurnLoop(function, block, lastUses).build(turns);
  }
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
