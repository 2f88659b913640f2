#include "passes/split_access.h"

#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The bits of `whole` from `first` on, as the integer type `part`. It is put together from elements, which vectorises
// well.
Value partOf(Builder& builder, Value whole, Type part, unsigned first) {
  const Type piece = whole->type.element().bits() < part.bits() ? whole->type.element() : part;
  std::vector<Value> pieces;
  for (unsigned bit = 0; bit < part.bits(); bit += piece.bits())
    pieces.push_back(builder.field(piece, whole, first + bit));
  return builder.concatenate(pieces);
}

Value wholeOf(Builder& builder, Type type, std::span<const Value> parts) {
  const Type element = type.element();
  const unsigned partBits = parts[0]->type.bits();
  std::vector<Value> elements;
  for (unsigned bit = 0; bit < type.bits(); bit += element.bits()) {
    elements.push_back(
        element.bits() <= partBits
            ? builder.field(element, parts[bit / partBits], bit % partBits)
            : builder.bitcast(element, builder.concatenate(parts.subspan(bit / partBits, element.bits() / partBits))));
  }
  return builder.vector(elements);
}

}  // namespace

Type splittableType(const Instruction* instruction) {
  if (instruction->synchronises()) return kVoid;
  return instruction->op == Op::Load    ? instruction->type
         : instruction->op == Op::Store ? instruction->operands[1]->type
                                        : kVoid;
}

Value splitAccess(Builder& builder, const Instruction& instruction, Type part) {
  const Type type = splittableType(&instruction);
  std::vector<Value> parts;
  Access access = instruction.access;
  for (unsigned first = 0; first < type.bits(); first += part.bits()) {
    if (instruction.op == Op::Load) {
      parts.push_back(builder.load(part, instruction.operands[0], access));
    } else {
      builder.store(instruction.operands[0], partOf(builder, instruction.operands[1], part, first), access);
    }
    access.offset += static_cast<int32_t>(part.bytes());
  }
  return parts.empty() ? erased(builder) : wholeOf(builder, type, parts);
}

}  // namespace ferry::ir::passes
