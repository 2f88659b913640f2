#include "passes/interpreter/bytecode.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "passes/interpreter/registers.h"

namespace ferry::ir::passes {
namespace {

// All that two instructions must agree on to share a handler.
auto signatureOf(const Instruction& instruction) {
  std::vector<std::pair<Type, std::optional<uint64_t>>> operands;
  for (Value operand : instruction.operands)
    operands.emplace_back(operand->type,
                          isBuiltIn(instruction, operand) ? std::optional(operand->immediate) : std::nullopt);
  const Access& access = instruction.access;
  // Lanes at two different ActiveMask instructions must not see each other.
  const uint32_t site = instruction.op == Op::ActiveMask ? instruction.id : 0;
  return std::tuple(instruction.op, instruction.type, instruction.rounding, instruction.flushes, instruction.immediate,
                    std::string_view(instruction.callee ? instruction.callee : ""), access.space, access.order,
                    access.scope, access.invariant, access.lockFree, hasOffsetOperand(instruction) ? 0 : access.offset,
                    site, operands);
}

class Assembler {
 public:
  explicit Assembler(Function& function) : function_(function), registers_(allocateRegisters(function)) {
    bytecode_.handlers = {{Handler::Kind::Move}, {Handler::Kind::Jump}};
    bytecode_.blockAddresses.resize(function.blocks.size());
    bytecode_.variableRegisters = registers_.ofVariables;
    bytecode_.firstInvariant = registers_.count;
  }

  Bytecode run(const std::vector<NativeLoop>& loops) {
    std::vector<std::optional<size_t>> loopOf(function_.blocks.size());
    for (size_t index = 0; index < loops.size(); ++index) {
      for (const Block* block : loops[index]) loopOf[block->id] = index;
    }
    for (const auto& block : function_.blocks | std::views::drop(1)) {
      bytecode_.blockAddresses[block->id] = bytecode_.code.size();
      if (const std::optional<size_t> loop = loopOf[block->id]) {
        if (block.get() == loops[*loop].front()) emit({addHandler({Handler::Kind::Loop, nullptr, *loop})});
        continue;
      }
      for (Value instruction : block->instructions) assemble(instruction);
    }
    for (auto [word, target] : targets_) bytecode_.code[word] = bytecode_.blockAddresses[target->id];
    numberHandlers();
    return std::move(bytecode_);
  }

 private:
  static constexpr uint32_t kMove = 0, kJump = 1;

  uint32_t addHandler(Handler handler) {
    bytecode_.handlers.push_back(handler);
    return bytecode_.handlers.size() - 1;
  }

  // Puts the handlers in their final order, and fills in each instruction's first field.
  void numberHandlers() {
    const std::vector<Handler> found = std::exchange(bytecode_.handlers, {});
    std::vector<uint32_t> numbers(found.size());
    for (bool synchronising : {false, true}) {
      for (size_t index = 0; index < found.size(); ++index) {
        if (found[index].synchronises() == synchronising) numbers[index] = addHandler(found[index]);
      }
    }
    for (auto [word, handler] : instructions_) bytecode_.code[word] |= numbers[handler];
  }

  uint32_t registerOf(Value value) {
    if (value->op == Op::Undefined) return 0;
    if (value->block && value->block != function_.entry()) return registers_.ofValues[value->id];
    // Constants with the same bits share a register, whatever their types.
    if (value->isConstant()) value = function_.constant(kI64, value->immediate);
    auto [entry, isNew] = invariants_.try_emplace(value->id, bytecode_.registerCount());
    if (isNew) bytecode_.invariants.insert(bytecode_.invariants.end(), value->type.elements, value);
    return entry->second;
  }

  uint32_t registerHolding(uint64_t number) { return registerOf(function_.constant(kI64, number)); }

  void emit(std::vector<uint32_t> fields) {
    instructions_.emplace_back(bytecode_.code.size(), std::exchange(fields[kHandlerField], 0));
    for (size_t index = 0; index < fields.size(); ++index) {
      if (index % kFieldsPerWord == 0) bytecode_.code.push_back(0);
      bytecode_.code.back() |= uint64_t{fields[index]} << kFieldBits * (index % kFieldsPerWord);
    }
  }

  void move(uint32_t to, uint32_t from, Type type) {
    for (uint32_t element = 0; to != from && element < type.elements; ++element)
      emit({kMove, to + element, from + element});
  }

  void jump(uint32_t index, const std::vector<Block*>& targets) {
    emit({kJump, 0, index, registerHolding(targets.size() - 1)});
    for (const Block* target : targets) {
      targets_.emplace_back(bytecode_.code.size(), target);
      bytecode_.code.push_back(0);
    }
  }

  void operation(Value instruction) {
    auto [handler, isNew] = handlers_.try_emplace(signatureOf(*instruction));
    if (isNew) handler->second = addHandler({Handler::Kind::Operation, instruction});
    std::vector<uint32_t> fields{handler->second, registerOf(instruction)};
    for (Value operand : instruction->operands) {
      if (!isBuiltIn(*instruction, operand)) fields.push_back(registerOf(operand));
    }
    if (hasOffsetOperand(*instruction)) fields.push_back(registerHolding(int64_t{instruction->access.offset}));
    emit(fields);
  }

  void assemble(Value instruction) {
    const std::vector<Block*>& successors = instruction->block->successors;
    const Value first = instruction->operands.empty() ? nullptr : instruction->operands[0];
    switch (instruction->op) {
      case Op::NoUnroll: return;
      case Op::Read:
        return move(registerOf(instruction), registers_.ofVariables[instruction->immediate], instruction->type);
      case Op::Write:
        if (first->op != Op::Undefined)
          move(registers_.ofVariables[instruction->immediate], registerOf(first), first->type);
        return;
      case Op::Jump:
        if (successors[0]->id != instruction->block->id + 1) jump(0, successors);
        return;
      case Op::Branch: return jump(registerOf(first), {successors[1], successors[0]});
      case Op::Switch: return jump(registerOf(first), successors);
      default: return operation(instruction);
    }
  }

  Function& function_;
  const RegisterAllocation registers_;
  Bytecode bytecode_;
  std::map<decltype(signatureOf({})), uint32_t> handlers_;
  std::map<uint32_t, uint32_t> invariants_;                // Their registers, by id.
  std::vector<std::pair<size_t, const Block*>> targets_;   // The words that await a block's address.
  std::vector<std::pair<size_t, uint32_t>> instructions_;  // Those that await a handler's number.
};

}  // namespace

bool Handler::synchronises() const { return model && (model->endsThread() || involvesOtherThreads(model)); }

// Back ends need these as constants, or make far better code with them.
bool isBuiltIn(const Instruction& model, Value operand) {
  return operand->isConstant() && (model.callee || model.has(kConvergent) || model.accesses(Space::Param));
}

bool hasOffsetOperand(const Instruction& model) {
  return model.accesses(Space::Global) || model.accesses(Space::Shared) || model.accesses(Space::Local);
}

bool involvesOtherThreads(Value instruction) {
  return instruction->synchronises() || instruction->op == Op::CallWithEffects;
}

std::optional<Bytecode> assemble(Function& function, const std::vector<NativeLoop>& loops) {
  Bytecode bytecode = Assembler(function).run(loops);
  const bool fits = bytecode.code.size() + bytecode.invariants.size() <= kMaxTableEntries &&
                    bytecode.registerCount() * sizeof(uint64_t) <= abi::kMaxLocalBytes / 2;
  return fits ? std::optional(std::move(bytecode)) : std::nullopt;
}

}  // namespace ferry::ir::passes
