#include "frontend/lowering/frame.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "frontend/instructions/check.h"
#include "frontend/instructions/lowering.h"
#include "frontend/lowering/kernel_lowering.h"
#include "frontend/ptx/constants.h"
#include "support/numbers.h"

namespace ferry::frontend {

using ir::Builder;
using ir::Value;
using ptx::Operand;

std::vector<ir::Type> wordsOfSize(uint64_t bytes) {
  std::vector<ir::Type> types;
  for (; bytes > 0; bytes -= types.back().bytes())
    types.push_back(ir::integerOfBits(8 * std::min<uint64_t>(std::bit_floor(bytes), 8)));
  return types;
}

Frame::Frame(KernelLowering& kernel, uint32_t function, bool isReentrant)
    : kernel_(kernel),
      function_(function),
      body_(kernel.bodyOf(function)),
      blocks_(body_.statements.size() + 1),
      start_(kernel.function().addBlock()),
      returnBlock_(kernel.function().addBlock()) {
  placeSlots(isReentrant);
  auto allocates = [](const ptx::Statement& statement) { return statement.mnemonic() == "alloca"; };
  if (stackFrame_.size > 0) frameStart_ = addVariable(ir::kI32);
  if (frameStart_ || std::ranges::any_of(body_.statements, allocates)) stackAtEntry_ = addVariable(ir::kI32);

  auto noteTargets = [&](const std::vector<Operand>& operands) {
    for (const Operand& operand : operands) {
      if (operand.kind != Operand::Kind::Label) continue;
      if (ir::Block*& block = blocks_[body_.labels[operand.index].statement]; !block)
        block = kernel_.function().addBlock();
    }
  };
  blocks_[0] = kernel.function().addBlock();
  for (const ptx::Statement& statement : body_.statements) noteTargets(statement.operands);
  for (const ptx::Label& label : body_.labels) noteTargets(label.targets);
}

void Frame::placeSlots(bool isReentrant) {
  const ptx::Function& self = kernel_.program().function(function_);
  if (self.isKernel) {
    for (abi::Parameter parameter : layOutParameters(self)) slots_.push_back({.where = parameter.offset});
  }
  auto isSlot = [](const Operand& formal) { return formal.kind == Operand::Kind::Slot; };
  size_t formals = std::ranges::count_if(body_.results, isSlot) + std::ranges::count_if(body_.parameters, isSlot);
  for (size_t index = slots_.size(); index < body_.slots.size(); ++index) {
    const ptx::Variable& variable = body_.slots[index];
    bool isParam = variable.space == ptx::StateSpace::Param;
    ir::Slot slot{static_cast<uint32_t>(variable.size), std::max(variable.alignment, isParam ? 8u : 1u)};
    // A call's own .param variables live only around that call, so all activations can share them.
    if (isReentrant && (!isParam || index < formals)) {
      slots_.push_back({.onStack = true, .where = alignUp(stackFrame_.size, slot.alignment)});
      stackFrame_ = {slots_.back().where + slot.size, std::max(stackFrame_.alignment, slot.alignment)};
    } else {
      slots_.push_back({.where = kernel_.function().addSlot(slot)});
    }
  }
}

bool Frame::isKernel() const { return kernel_.program().function(function_).isKernel; }

const ptx::Unit& Frame::unit() const {
  const Program& program = kernel_.program();
  return program.syntax().units[program.function(function_).unit];
}

bool Frame::isSystemCall() const { return unit().isSystemCalls; }

ptx::Dialect Frame::dialect() const { return unit().dialect; }

ir::Variable Frame::addVariable(ir::Type type) { return variables_.emplace_back(kernel_.function().addVariable(type)); }

ir::Variable Frame::variableOf(const Operand& reg) {
  if (reg.atModuleScope) return kernel_.moduleRegister(reg);
  auto [entry, isNew] = registers_.try_emplace(reg.index);
  if (isNew) entry->second = addVariable(reg.type->held);
  return entry->second;
}

ir::Variable Frame::carry() {
  if (!carry_) carry_ = addVariable(ir::kBool);
  return *carry_;
}

ptx::StateSpace Frame::spaceOf(const Operand& name) const {
  return name.kind == Operand::Kind::Slot ? body_.slots[name.index].space
                                          : kernel_.program().variable(name.index).space;
}

bool Frame::isKernelParameter(const Operand& name) const {
  return isKernel() && name.kind == Operand::Kind::Slot && name.index < body_.parameters.size();
}

Value Frame::addressOfSlot(Builder& builder, uint32_t slot) {
  if (isKernel() && slot < body_.parameters.size()) return builder.i32(slots_[slot].where);
  return slots_[slot].onStack ? builder.add(builder.read(*frameStart_), slots_[slot].where)
                              : builder.slotAddress(slots_[slot].where);
}

ir::Block* Frame::blockAt(const Operand& label) {
  if (label.kind != Operand::Kind::Label || body_.labels[label.index].kind != ptx::Label::Kind::Code) {
    ptx::reject(label.text, "'{}' is not a label in the code", label.text);
  }
  return blocks_[body_.labels[label.index].statement];
}

void Frame::appendWords(Builder& builder, const Operand& operand, uint64_t bytes, Words& words) {
  if (operand.kind == Operand::Kind::Vector && operand.parts[0].kind == Operand::Kind::Register) {
    Words elements;
    for (const Operand& part : operand.parts) appendWords(builder, part, part.type->bytes(), elements);
    size_t perWord = elements.size() / wordsOfSize(bytes).size();
    for (size_t first = 0; first < elements.size(); first += perWord)
      words.push_back(builder.concatenate(std::span(elements).subspan(first, perWord)));
    return;
  }
  Value whole = operand.kind == Operand::Kind::Register ? builder.read(variableOf(operand)) : nullptr;
  if (whole && whole->type == ir::kBool) whole = builder.resize(ir::kI8, whole);
  ir::Access access{.space = isKernelParameter(operand) ? ir::Space::Param : ir::Space::Local};
  for (ir::Type type : wordsOfSize(bytes)) {
    if (whole) {
      words.push_back(builder.field(type, whole, 8 * access.offset));
    } else if (operand.kind == Operand::Kind::Slot) {
      words.push_back(builder.load(type, addressOfSlot(builder, operand.index), access));
    } else if (operand.kind >= Operand::Kind::Integer && operand.kind <= Operand::Kind::Float64) {
      words.push_back(builder.constant(type, ptx::bitsOf(operand, *ptx::findType(format("b{}", type.bits())))));
    } else {
      ptx::reject(operand.text, "an argument must be a register, a constant or a .param variable");
    }
    access.offset += static_cast<int32_t>(type.bytes());
  }
}

void Frame::takeWords(Builder& builder, const Operand& operand, uint64_t bytes, std::span<const Value>& words) {
  const std::span<const Value> taken = words.first(wordsOfSize(bytes).size());
  words = words.subspan(taken.size());
  if (operand.kind == Operand::Kind::Sink) return;
  if (operand.kind == Operand::Kind::Vector && operand.parts[0].kind == Operand::Kind::Register) {
    Words elements;
    const ir::Type type = wordsOfSize(operand.parts[0].type->bytes())[0];
    for (Value word : taken) {
      for (unsigned bit = 0; bit < word->type.bits(); bit += type.bits())
        elements.push_back(builder.field(type, word, bit));
    }
    std::span<const Value> rest = elements;
    for (const Operand& part : operand.parts) takeWords(builder, part, part.type->bytes(), rest);
    return;
  }
  if (operand.kind == Operand::Kind::Register) {
    ir::Type held = operand.type->held;
    Value whole = builder.concatenate(taken);
    builder.write(variableOf(operand), held == ir::kBool ? builder.ne(whole, 0) : builder.bitcast(held, whole));
    return;
  }
  if (operand.kind != Operand::Kind::Slot || isKernelParameter(operand))
    ptx::reject(operand.text, "a result must be a register or a .param variable");
  ir::Access access{.space = ir::Space::Local};
  for (Value word : taken) {
    builder.store(addressOfSlot(builder, operand.index), word, access);
    access.offset += static_cast<int32_t>(word->type.bytes());
  }
}

void Frame::enter(Builder& builder, std::span<const Value> arguments) {
  builder.jump(start_);
  builder.moveTo(start_);
  if (stackAtEntry_) builder.write(*stackAtEntry_, builder.read(kernel_.stackTop()));
  if (frameStart_)
    builder.write(*frameStart_, kernel_.allocateOnStack(builder, builder.i32(stackFrame_.size), stackFrame_.alignment));
  if (!isKernel()) {
    const ptx::Function& self = kernel_.program().function(function_);
    for (size_t i = 0; i < self.parameters.size(); ++i)
      takeWords(builder, body_.parameters[i], self.parameters[i].size, arguments);
  }
  builder.jump(blocks_[0]);
}

Words Frame::leave(Builder& builder) {
  builder.moveTo(returnBlock_);
  Words results;
  const ptx::Function& self = kernel_.program().function(function_);
  for (size_t i = 0; i < self.results.size(); ++i)
    appendWords(builder, body_.results[i], self.results[i].size, results);
  if (stackAtEntry_) builder.write(kernel_.stackTop(), builder.read(*stackAtEntry_));
  return results;
}

void Frame::lower() {
  Builder builder(kernel_.function(), blocks_[0]);
  for (size_t index = 0; index < body_.statements.size(); ++index) {
    if (std::ranges::binary_search(body_.rolledLoops, index)) builder.append({.op = ir::Op::NoUnroll});
    try {
      lowerStatement(builder, body_.statements[index]);
    } catch (ptx::Fault& fault) {
      kernel_.diagnostics().add(std::move(fault));
    }
    kernel_.checkSize();
    if (ir::Block* next = blocks_[index + 1]) {
      builder.jump(next);
      builder.moveTo(next);
    }
  }
  builder.jump(returnBlock_);
}

void Frame::lowerStatement(Builder& builder, const ptx::Statement& statement) {
  Lowering in(*this, statement, builder.block());
  Value guard = statement.guard ? in.get(*statement.guard, *ptx::findType("pred")) : in.boolean(true);
  in.ifThen(guard, [&] { in.run(); });
  builder.moveTo(in.block());
}

}  // namespace ferry::frontend
