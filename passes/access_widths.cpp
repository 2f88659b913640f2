// Splits loads and stores into the widths that Intel's compilers do best with.
#include <algorithm>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// Of a plain load or store; otherwise void.
Type accessedType(Value instruction) {
  if (instruction->synchronises()) return kVoid;
  return instruction->op == Op::Load    ? instruction->type
         : instruction->op == Op::Store ? instruction->operands[1]->type
                                        : kVoid;
}

// The integer that these bits of a value make. It is put together from elements, which vectorises well.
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

Value split(Builder& builder, const Instruction& instruction, Type type, Type part) {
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

}  // namespace

void accessLocalsInWords(Function& function) {
  rewrite(function, [](Builder& builder, Value instruction) -> Value {
    const Type type = accessedType(instruction);
    const bool applies = instruction->accesses(Space::Local) && type != kI32 && type.bits() >= kI32.bits();
    return applies ? split(builder, *instruction, type, kI32) : nullptr;
  });
}

void splitVectorAccesses(Function& function) {
  auto isOfVector = [](Value instruction) { return accessedType(instruction).isVector(); };
  if (std::ranges::none_of(function.instructions(), isOfVector)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (!isOfVector(instruction)) return nullptr;
    const Type type = accessedType(instruction);
    const bool isOneRun = instruction->access.stride == static_cast<int>(type.bytes()) &&
                          uniformity.ofBlock(instruction->block->id) != Divergence::PerLane;
    if (isOneRun && type.bits() > kI64.bits()) return nullptr;
    return split(builder, *instruction, type, integerOfBits(std::min(type.bits(), kI64.bits())));
  });
}

}  // namespace ferry::ir::passes
