#include <utility>

#include "frontend/ir/function.h"
#include "support/format.h"
#include "support/numbers.h"

namespace ferry::ir {
namespace {

template <class Enum>
std::string_view wordFor(Enum value, std::initializer_list<std::string_view> words) {
  return words.begin()[static_cast<size_t>(value)];
}

std::string operandText(Value value) {
  if (value->op == Op::Undefined) return "undefined";
  if (!value->isConstant()) return format("%{}", value->id);
  if (value->type == kBool) return value->immediate ? "true" : "false";
  if (value->type.isFloat()) return format("{} {:#x}", toString(value->type), value->immediate);
  return format("{} {}", toString(value->type), signExtend(value->immediate, value->type.bits()));
}

std::string accessText(const Instruction& instruction) {
  const Access& access = instruction.access;
  std::string text;
  if (instruction.op != Op::Fence)
    text += format(".{}", wordFor(access.space, {"generic", "global", "shared", "local", "param"}));
  if (access.order != Order::Weak) {
    text += format(".{}.{}", wordFor(access.order, {"", "relaxed", "acquire", "release", "acq_rel", "sequential"}),
                   wordFor(access.scope, {"block", "device", "system"}));
  }
  if (access.invariant) text += ".invariant";
  if (access.stride) text += format("{:+}x", int{access.stride});
  if (access.offset) text += format("{:+}", access.offset);
  return text;
}

std::string detailText(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Atomic:
      return format(".{}{}",
                    wordFor(instruction.immediate,
                            {"add", "fadd", "and", "or", "xor", "umin", "umax", "smin", "smax", "exchange", "cas"}),
                    accessText(instruction));
    case Op::Load:
    case Op::Store:
    case Op::Fence:
    case Op::ToGeneric: return accessText(instruction);
    case Op::NamedBarrier: return format(".{}", wordFor(instruction.immediate, {"sync", "arrive", "count"}));
    case Op::FRound: return format(".{}", wordFor(instruction.rounding, {"nearest", "zero", "down", "up"}));
    case Op::Read:
    case Op::Write: return format(" v{}", instruction.immediate);
    case Op::BlockIndex:
    case Op::Hidden:
    case Op::SlotAddress:
    case Op::Extract: return format(".{}", instruction.immediate);
    case Op::Barrier: return instruction.access.space == Space::Shared ? ".shared" : "";
    case Op::Exit: return instruction.immediate ? ".trap" : "";
    default: return instruction.callee ? format(" @{}", instruction.callee) : "";
  }
}

}  // namespace

std::string toString(Type type) {
  std::string_view scalar =
      wordFor(type.scalar, {"void", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64", "shared*"});
  return type.isVector() ? format("{}x{}", scalar, type.lanes) : std::string(scalar);
}

std::string toString(const Instruction& instruction) {
  std::string text = instruction.type == kVoid ? "" : format("%{}: {} = ", instruction.id, toString(instruction.type));
  text += format("{}{}{}", infoOf(instruction.op).name, instruction.flushes ? ".ftz" : "", detailText(instruction));
  const char* separator = " ";
  for (Value operand : instruction.operands) text += std::exchange(separator, ", ") + operandText(operand);
  if (instruction.has(kTerminates)) {
    for (Block* successor : instruction.block->successors)
      text += format("{}b{}", std::exchange(separator, ", "), successor->id);
  }
  return text;
}

std::string toString(const Function& function) {
  std::string text = format("kernel {}\n", function.name);
  for (size_t i = 0; i < function.slots.size(); ++i) text += format("  slot {}: {} bytes\n", i, function.slots[i].size);
  for (const auto& block : function.blocks) {
    text += format("b{}:", block->id);
    const char* separator = "  ; from ";
    for (Block* predecessor : block->predecessors)
      text += format("{}b{}", std::exchange(separator, ", "), predecessor->id);
    text += '\n';
    for (Value instruction : block->instructions) text += format("  {}\n", toString(*instruction));
  }
  return text;
}

}  // namespace ferry::ir
