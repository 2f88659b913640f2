// A send: `send.unit (lanes) response payload secondPayload:length extendedDescriptor descriptor`.
#pragma once

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/thread.h"

namespace xe {

class Message {
 public:
  // Notes the registers that it uses.
  Message(Instruction& instruction, Unit unit) : instruction_(&instruction) {
    instruction.usage.unit = unit;
    instruction.expectOperands(5);
    if (instruction.operands[4].kind != Operand::Kind::Immediate) refuse("a descriptor that is", "in a register");
    instruction.usage.written.addBytes(response(), responseBytes());
    instruction.usage.read.addBytes(payload(), payloadBytes());
    instruction.usage.read.addBytes(secondPayload(), secondPayloadBytes());
  }

  const Instruction& instruction() const { return *instruction_; }
  const Operand& response() const { return instruction_->operands[0]; }
  const Operand& payload() const { return instruction_->operands[1]; }
  const Operand& secondPayload() const { return instruction_->operands[2]; }
  const Operand& extension() const { return instruction_->operands[3]; }
  uint32_t descriptor() const { return instruction_->operands[4].bits; }

  uint32_t responseBytes() const {
    return response().isNull() ? 0 : field(descriptor(), 24, 20) * model().registerBytes();
  }
  uint32_t payloadBytes() const { return field(descriptor(), 28, 25) * model().registerBytes(); }
  uint32_t secondPayloadBytes() const { return secondPayload().registers * model().registerBytes(); }

  uint32_t extendedDescriptor(const Thread& thread) const {
    return extension().kind == Operand::Kind::Immediate ? extension().bits : thread.get(extension().offset);
  }

  [[noreturn]] void refuseKind() const { refuse("the message", format("{:#010x}", descriptor())); }

 private:
  const Instruction* instruction_;
};

}  // namespace xe
