#include "passes/interpreter/dispatch.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "ir/analysis/liveness.h"
#include "ir/builder.h"

namespace ferry::ir::passes {
namespace {

constexpr uint32_t kRegisterBytes = 8;

// What passes between the registers and a native loop's variables.
struct LoopInterface {
  std::vector<Variable> inputs;
  std::map<uint32_t, std::vector<Variable>> outputs;  // For each block that the loop leaves for.
};

LoopInterface interfaceOf(const NativeLoop& loop, Liveness& liveness) {
  LoopInterface interface;
  std::set<Variable> used, written;
  for (const Block* block : loop) {
    for (Value instruction : block->instructions) {
      if (instruction->op == Op::Read || instruction->op == Op::Write) used.insert(Variable(instruction->immediate));
      if (instruction->op == Op::Write) written.insert(Variable(instruction->immediate));
    }
    for (const Block* next : block->successors) interface.outputs[next->id];
  }
  for (const Block* block : loop) interface.outputs.erase(block->id);
  for (Variable variable : used) {
    liveness.focusOn(variable);
    if (liveness.isLiveInto(loop.front()->id)) interface.inputs.push_back(variable);
    for (auto& [target, outputs] : interface.outputs) {
      if (written.contains(variable) && liveness.isLiveInto(target)) outputs.push_back(variable);
    }
  }
  return interface;
}

class DispatchLoop {
 public:
  DispatchLoop(Function& function, const Bytecode& bytecode, const std::vector<NativeLoop>& loops)
      : function_(function), bytecode_(bytecode), loops_(loops), builder_(function, function.entry()) {
    Liveness liveness(function);
    for (const NativeLoop& loop : loops) interfaces_.push_back(interfaceOf(loop, liveness));
  }

  void build() {
    function_.entry()->instructions.pop_back();
    function_.table = bytecode_.code;
    registers_ = builder_.slotAddress(function_.addSlot({bytecode_.registerCount() * kRegisterBytes, kRegisterBytes}));
    loadInvariants();
    pc_ = builder_.variable(builder_.i32(0));
    result_ = function_.addVariable(kI64);
    Block *outer = function_.addBlock(), *inner = function_.addBlock(), *betweenLoops = function_.addBlock();
    builder_.jump(outer);
    Builder(function_, outer).jump(inner);

    builder_.moveTo(inner);
    // A back end that saw the next address would thread jumps from handler to handler, and make the loop irreducible.
    address_ = builder_.disguise(builder_.read(pc_));
    word_ = tableEntry(address_);
    for (unsigned index = 0; index < prefetched_.size(); ++index)
      prefetched_[index] = loadRegister(field(kFirstOperandField + index), 0);
    builder_.write(result_, function_.undefined(kI64));
    Value handler = field(kHandlerField);

    Block *innerLatch = writeBack(inner), *outerLatch = writeBack(outer);
    std::vector<Block*> innerCases, outerCases;
    for (const Handler& each : bytecode_.handlers) {
      const bool isOuter = each.synchronises();
      builder_.moveTo((isOuter ? outerCases : innerCases).emplace_back(function_.addBlock()));
      buildHandler(each, isOuter ? outerLatch : innerLatch);
    }
    Builder(function_, betweenLoops).switchOn(Builder(function_, inner).sub(handler, innerCases.size()), outerCases);
    innerCases.push_back(betweenLoops);
    Builder(function_, inner).switchOn(handler, innerCases);
  }

 private:
  Value tableEntry(Value index) { return builder_.append({.op = Op::TableEntry, .type = kI64, .operands = {index}}); }

  Value field(unsigned index) {
    Value word = index < kFieldsPerWord ? word_ : tableEntry(builder_.add(address_, index / kFieldsPerWord));
    return builder_.resize(kI32, builder_.field(kI16, word, kFieldBits * (index % kFieldsPerWord)));
  }

  // Registers

  Value addressOf(Value index) { return builder_.add(registers_, builder_.mul(index, kRegisterBytes)); }

  static Access accessTo(unsigned element) {
    return {.space = Space::Local, .offset = static_cast<int32_t>(element * kRegisterBytes)};
  }

  Value loadRegister(Value first, unsigned element) { return builder_.load(kI64, addressOf(first), accessTo(element)); }

  Value toBits(Value scalar) {
    return builder_.resize(kI64, scalar->type == kBool ? scalar : builder_.asInteger(scalar));
  }

  Value fromBits(Type type, Value bits) { return type == kBool ? builder_.ne(bits, 0) : builder_.field(type, bits, 0); }

  Value load(Type type, Value first) {
    std::vector<Value> elements;
    for (unsigned element = 0; element < type.elements; ++element)
      elements.push_back(fromBits(type.element(), loadRegister(first, element)));
    return builder_.vector(elements);
  }

  void store(Value first, Value value) {
    for (unsigned element = 0; Value scalar : builder_.elements(value))
      builder_.store(addressOf(first), toBits(scalar), accessTo(element++));
  }

  // The constants come from the table, by one loop over all invariants; the entry's values are then stored over theirs.
  void loadInvariants() {
    if (bytecode_.invariants.empty()) return;
    for (Value each : bytecode_.invariants) function_.table.push_back(each->isConstant() ? each->immediate : 0);
    const Variable counter = builder_.variable(builder_.i32(0));
    builder_.doWhile([&] {
      Value index = builder_.read(counter), next = builder_.add(index, 1);
      builder_.append({.op = Op::NoUnroll});
      store(builder_.add(index, bytecode_.firstInvariant), tableEntry(builder_.add(index, bytecode_.code.size())));
      builder_.write(counter, next);
      return builder_.ult(next, bytecode_.invariants.size());
    });
    for (size_t index = 0; index < bytecode_.invariants.size(); index += bytecode_.invariants[index]->type.elements) {
      Value value = bytecode_.invariants[index];
      if (!value->isConstant()) store(builder_.i32(bytecode_.firstInvariant + index), value);
    }
  }

  Value operand(unsigned index, Type type) {
    if (index < prefetched_.size() && !type.isVector()) return fromBits(type, prefetched_[index]);
    return load(type, field(kFirstOperandField + index));
  }

  Block* writeBack(Block* next) {
    Block* block = function_.addBlock();
    builder_.moveTo(block);
    store(field(kResultField), builder_.read(result_));
    builder_.jump(next);
    return block;
  }

  // Handlers

  void buildHandler(const Handler& handler, Block* latch) {
    switch (handler.kind) {
      case Handler::Kind::Loop: return connectLoop(loops_[handler.loop], interfaces_[handler.loop], latch);
      case Handler::Kind::Move:
        builder_.write(result_, operand(0, kI64));
        builder_.write(pc_, builder_.add(address_, 1));
        break;
      case Handler::Kind::Jump: {
        Value index = builder_.binary(Op::UMin, operand(0, kI32), operand(1, kI32));
        builder_.write(pc_, builder_.resize(kI32, tableEntry(builder_.add(builder_.add(address_, 1), index))));
        break;
      }
      case Handler::Kind::Operation:
        if (handler.model->op == Op::Exit) return builder_.exit();
        if (handler.model->op == Op::Trap) return builder_.exitAfterError();
        buildOperation(*handler.model);
    }
    builder_.jump(latch);
  }

  void buildOperation(const Instruction& model) {
    Instruction instruction = model;
    unsigned count = 0;
    for (Value& each : instruction.operands) {
      if (!isBuiltIn(model, each)) each = operand(count++, each->type);
    }
    if (hasOffsetOperand(model)) {
      Value& address = instruction.operands[0];
      address = builder_.add(address, operand(count++, address->type));
      instruction.access.offset = 0;
    }
    Value result = builder_.append(std::move(instruction));
    if (model.type.isVector()) store(field(kResultField), result);
    if (model.type != kVoid) builder_.write(result_, toBits(builder_.elements(result)[0]));
    builder_.write(pc_, builder_.add(address_, wordsForOperands(count)));
  }

  Value registerOf(Variable variable) {
    return builder_.i32(bytecode_.variableRegisters[static_cast<uint32_t>(variable)]);
  }

  void connectLoop(const NativeLoop& loop, const LoopInterface& interface, Block* latch) {
    for (Variable input : interface.inputs)
      builder_.write(input, load(function_.variables[static_cast<uint32_t>(input)], registerOf(input)));
    builder_.jump(loop.front());
    for (const auto& [target, outputs] : interface.outputs) {
      builder_.moveTo(function_.addBlock());
      for (Block* block : loop)
        std::ranges::replace(block->successors, function_.blocks[target].get(), builder_.block());
      for (Variable output : outputs) store(registerOf(output), builder_.read(output));
      builder_.write(pc_, bytecode_.blockAddresses[target]);
      builder_.jump(latch);
    }
  }

  Function& function_;
  const Bytecode& bytecode_;
  const std::vector<NativeLoop>& loops_;
  std::vector<LoopInterface> interfaces_;
  Builder builder_;
  Value registers_ = nullptr;
  Variable pc_{}, result_{};
  // Of the current instruction.
  Value address_ = nullptr, word_ = nullptr;
  std::array<Value, kFieldsPerWord - kFirstOperandField> prefetched_{};
};

}  // namespace

void buildDispatchLoop(Function& function, const Bytecode& bytecode, const std::vector<NativeLoop>& loops) {
  DispatchLoop(function, bytecode, loops).build();
}

}  // namespace ferry::ir::passes
