// An emulated f64 operation takes hundreds of instructions, and a real call would cost an Intel GPU its 32 lanes.
//
// So a straight run of operations is rerolled: it becomes a loop around one fma, with an iteration for each operation.
// After the fma a switch picks the *step*, the code that lay between that operation and the next. All threads take the
// same steps, so the loop adds no divergence.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "ir/builder.h"
#include "passes/floats/passes.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// A sum or product costs more as an fma, so a kernel with few is left alone.
constexpr long kMostUnrolled = 48;
// Every value that waits for a later step has a phi with an operand for each step.
constexpr size_t kMostIterations = 64;

bool isFmaLike(Value value) {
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

// The operations that share a loop, as indices into their block. No convergent instruction lies between them.
using Run = std::vector<size_t>;

std::vector<Run> findRuns(const Block& block) {
  std::vector<Run> runs(1);
  for (size_t index = 0; index < block.instructions.size(); ++index) {
    if (block.instructions[index]->has(kConvergent) || runs.back().size() == kMostIterations) runs.emplace_back();
    if (isFmaLike(block.instructions[index])) runs.back().push_back(index);
  }
  std::erase_if(runs, [](const Run& indices) { return indices.size() < 2; });
  return runs;
}

// The steps are made of copies. An original that is needed after the loop becomes a read of its variable.
class RerolledLoop {
 public:
  RerolledLoop(Function& function, Block& block, const std::vector<size_t>& lastUses)
      : function_(function), block_(block), lastUses_(lastUses), builder_(function, &block) {}

  void build(const Run& indices) {
    Block* rest = splitBlock(function_, block_, indices.back() + 1);
    const std::vector<Value> run(block_.instructions.begin() + static_cast<ptrdiff_t>(indices.front()),
                                 block_.instructions.end() - 1);
    auto original = [&](size_t index) { return run[index - indices.front()]; };
    block_.instructions.resize(indices.front());

    Variable iteration = builder_.variable(builder_.i32(0));
    for (Variable& operand : operands_) operand = function_.addVariable(kF64);
    setOperands(*run.front());

    Block *head = function_.addBlock(), *latch = function_.addBlock();
    builder_.moveTo(head);
    Instruction fma{.op = Op::Fma, .type = kF64};
    for (Variable operand : operands_) fma.operands.push_back(builder_.read(operand));
    Value result = builder_.append(std::move(fma));

    std::vector<Block*> steps;
    for (size_t step = 0; step + 1 < indices.size(); ++step) {
      builder_.moveTo(steps.emplace_back(function_.addBlock()));
      copies_ = {{original(indices[step]), result}};
      for (size_t index = indices[step] + 1; index < indices[step + 1]; ++index) {
        copies_[original(index)] = builder_.append(inThisStep(*original(index)));
      }
      setOperands(inThisStep(*original(indices[step + 1])));
      for (size_t index = indices[step]; index < indices[step + 1]; ++index) carry(original(index), indices[step + 1]);
      builder_.jump(latch);
    }

    builder_.moveTo(steps.emplace_back(function_.addBlock()));
    readBack(run.back(), builder_.variable(result));
    for (const Carried& carried : carried_) {
      if (lastUses_[carried.value->id] > indices.back()) readBack(carried.value, carried.variable);
    }
    builder_.jump(rest);

    builder_.moveTo(head);
    builder_.switchOn(builder_.read(iteration), steps);
    builder_.moveTo(latch);
    builder_.write(iteration, builder_.add(builder_.read(iteration), 1));
    builder_.jump(head);
    builder_.moveTo(&block_);
    // Without a write here, the variables would seem to be live from the start of the kernel.
    for (const Carried& carried : carried_) builder_.write(carried.variable, function_.undefined(carried.type));
    builder_.jump(head);
  }

 private:
  // A value that a later step needs. A variable occupies its registers throughout the loop, so it is reused.
  struct Carried {
    Variable variable;
    Type type;
    Value value;
  };

  Instruction inThisStep(Instruction instruction) {
    for (Value& operand : instruction.operands) {
      if (auto copy = copies_.find(operand); copy != copies_.end()) {
        operand = copy->second;
      } else if (auto carried = std::ranges::find(carried_, operand, &Carried::value); carried != carried_.end()) {
        operand = builder_.read(carried->variable);
      }
    }
    return instruction;
  }

  void setOperands(const Instruction& operation) {
    for (size_t index = 0; Value operand : asFmaOperands(builder_, operation))
      builder_.write(operands_[index++], operand);
  }

  // `end` is the index of the last instruction whose operands have been read.
  void carry(Value value, size_t end) {
    if (lastUses_[value->id] <= end) return;
    auto carried = std::ranges::find_if(
        carried_, [&](const Carried& each) { return each.type == value->type && lastUses_[each.value->id] <= end; });
    if (carried == carried_.end())
      carried = carried_.insert(carried, {function_.addVariable(value->type), value->type, {}});
    carried->value = value;
    builder_.write(carried->variable, copies_.at(value));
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
  std::vector<Carried> carried_;
};

}  // namespace

void rerollFloat64(Function& function) {
  if (std::ranges::count_if(function.instructions(), isFmaLike) <= kMostUnrolled) return;
  const std::vector<size_t> lastUses = findLastUses(function);
  for (size_t index = function.blocks.size(); index-- > 0;) {
    Block& block = *function.blocks[index];
    // From the end, so that the indices of earlier runs stay true.
    for (const Run& indices : findRuns(block) | std::views::reverse)
      RerolledLoop(function, block, lastUses).build(indices);
  }
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
