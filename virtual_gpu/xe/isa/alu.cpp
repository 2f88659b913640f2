#include "virtual_gpu/xe/isa/alu.h"

#include <algorithm>

namespace xe {
namespace {

bool isLong(const Operand& operand) { return bytesOf(operand.type) == 8; }

// The destination's type chooses it.
std::optional<Pipe> pipeOf(const Statement& statement) {
  const Type type = statement.destination().type;
  if (statement.mnemonic == "math") return model().isXe2() ? std::optional(Pipe::Math) : std::nullopt;
  if (type == Type::DF) return Pipe::Long;
  return isFloat(type) ? Pipe::Float : Pipe::Integer;
}

}  // namespace

void prepareAlu(Instruction& instruction, size_t sources) {
  instruction.expectOperands(1 + sources);
  if (!model().isXe2() && std::ranges::any_of(instruction.operands, isLong)) fault("Xe-HPG has no 64-bit arithmetic");
  instruction.usage.pipe = pipeOf(instruction);
  if (!instruction.usage.pipe) instruction.usage.unit = Unit::Math;
  instruction.usage.written.addLanes(instruction.destination(), instruction.lanes);
  for (size_t index = 0; index < sources; ++index)
    instruction.usage.read.addLanes(instruction.source(index), instruction.lanes);
}

Domain domainOf(const Statement& statement) {
  const auto uses = [&](Type type) { return std::ranges::count(statement.operands, type, &Operand::type) != 0; };
  if (isFloat(statement.source(0).type))
    return uses(Type::DF) || (uses(Type::HF) && !uses(Type::F)) ? Domain::Double : Domain::Float;
  return statement.saturate || uses(Type::Q) || uses(Type::UQ) ? Domain::Wide : Domain::Narrow;
}

}  // namespace xe
