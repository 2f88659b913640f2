#include "frontend/instructions/lowering.h"

#include <algorithm>

#include "frontend/instructions/check.h"
#include "frontend/lowering/frame.h"
#include "frontend/lowering/kernel_lowering.h"
#include "frontend/ptx/constants.h"

namespace ferry::frontend {

using ir::Value;
using ptx::Operand;
using ptx::StateSpace;

Lowering::Lowering(Frame& frame, const ptx::Statement& statement, ir::Block* block)
    : Builder(frame.kernel().function(), block),
      frame_(frame),
      statement_(statement),
      match_(checkStatement(statement, frame.dialect())) {}

void Lowering::run() { match_.form->rule->lower(*this); }

std::string_view Lowering::mnemonic() const { return match_.form->mnemonic; }

bool Lowering::has(std::string_view modifier) const { return std::ranges::count(match_.modifiers, modifier) > 0; }

int Lowering::which(std::initializer_list<std::string_view> modifiers) const {
  const auto* found = std::ranges::find_first_of(modifiers, match_.modifiers);
  return found == modifiers.end() ? -1 : static_cast<int>(found - modifiers.begin());
}

std::string_view Lowering::modifier(unsigned group) const { return match_.modifiers.at(group); }

const ptx::Type& Lowering::type(unsigned index) const { return *match_.types.at(index); }

unsigned Lowering::vectorLength() const { return match_.vectorLength; }

unsigned Lowering::operandCount() const { return statement_.operands.size(); }

const Operand& Lowering::operand(unsigned index) const { return statement_.operands.at(index); }

const ptx::Type& Lowering::typeOfOperand(unsigned index) const { return *match_.operandTypes.at(index); }

Value Lowering::source(unsigned index) { return get(scalarsOf(operand(index))[0], typeOfOperand(index)); }

std::vector<Value> Lowering::sources(unsigned index) {
  std::vector<Value> values;
  for (const Operand& scalar : scalarsOf(operand(index))) values.push_back(get(scalar, typeOfOperand(index)));
  return values;
}

uint64_t Lowering::number(unsigned index) const { return operand(index).value; }

void Lowering::result(unsigned index, Value value) { results(index, {&value, 1}); }

void Lowering::results(unsigned index, std::span<const Value> values) {
  std::span<const Operand> scalars = scalarsOf(operand(index));
  if (scalars.size() != values.size())
    ptx::reject(operand(index).text, "expected {} elements, not {}", values.size(), scalars.size());
  for (size_t i = 0; i < values.size(); ++i) set(scalars[i], typeOfOperand(index), values[i]);
}

void Lowering::secondResult(Value value) {
  if (operand(0).kind == Operand::Kind::Pair) set(operand(0).parts[1], *match_.form->operands[0].secondType, value);
}

Value Lowering::get(const Operand& operand, const ptx::Type& type) {
  checkScalar(operand, type, false);
  switch (operand.kind) {
    case Operand::Kind::Register: {
      Value whole = read(frame_.variableOf(operand));
      Value value = field(type.held, operand.value ? add(whole, operand.value) : whole, 0);
      return operand.inverted ? bitNot(value) : value;
    }
    case Operand::Kind::Special:
      if (type.held == ir::kBool) return operand.inverted ? eq(special(operand), 0) : ne(special(operand), 0);
      return add(resize(type.held, special(operand)), operand.value);
    case Operand::Kind::Variable:
      if (frame_.spaceOf(operand) >= StateSpace::Texture) return resize(type.held, handle(operand));
      [[fallthrough]];
    case Operand::Kind::Slot: return resize(type.held, addressOf(operand));
    case Operand::Kind::Function: return constant(type.held, frame_.kernel().program().functionAddress(operand.index));
    default: return constant(type.held, ptx::bitsOf(operand, type));
  }
}

void Lowering::set(const Operand& operand, const ptx::Type& type, Value value) {
  checkScalar(operand, type, true);
  if (operand.kind == Operand::Kind::Sink) return;
  ir::Type held = operand.type->held;
  if (value->type.bits() < held.bits())
    value = resize(ir::integerOfBits(held.bits()), asInteger(value), type.isSigned());
  write(frame_.variableOf(operand), bitcast(held, value));
}

Value Lowering::addressOf(const Operand& name) {
  Value start = name.kind == Operand::Kind::Slot ? frame_.addressOfSlot(*this, name.index)
                                                 : frame_.kernel().addressOfVariable(*this, name.index);
  if (name.parts.empty()) return add(start, name.value);
  const Operand& index = name.parts[0];
  const ptx::Type& type = index.kind == Operand::Kind::Register ? *index.type : *ptx::findType("u32");
  // NVIDIA sign-extends a 32-bit index whatever its type.
  Value element = resize(start->type, get(index, type), type.isSigned() || type.bits == 32);
  return add(start, binary(ir::Op::Mul, element, name.type->bytes()));
}

Place Lowering::place(unsigned index) {
  constexpr std::string_view kSpaces[] = {"global", "shared", "local", "const", "param"};
  for (std::string_view modifier : match_.modifiers) {
    if (std::ranges::count(kSpaces, modifier.substr(0, modifier.find(':')))) return place(index, modifier);
  }
  return place(index, "");
}

Place Lowering::place(unsigned index, std::string_view spaceName) {
  const Operand& address = operand(index);
  if (address.kind != Operand::Kind::Address || address.parts.size() != 1)
    ptx::reject(address.text, "expected an address");
  const Operand& base = address.parts[0];
  bool isNamed = base.kind == Operand::Kind::Variable || base.kind == Operand::Kind::Slot;
  std::optional<StateSpace> space = ptx::stateSpaceNamed(spaceName);
  if (isNamed && space && space != frame_.spaceOf(base))
    ptx::reject(base.text, "'{}' is not in .{}", base.text, spaceName);
  if (isNamed) space = frame_.spaceOf(base);

  bool isShort = base.kind == Operand::Kind::Register && base.type->bits <= 32;
  Value start = isNamed ? addressOf(base) : get(base, *ptx::findType(isShort ? "u32" : "u64"));
  auto offset = static_cast<int32_t>(address.value);
  auto in = [&](ir::Space irSpace, ir::Type type) {
    return Place{resize(type, start), {.space = irSpace, .offset = offset}};
  };
  if (static_cast<uint64_t>(offset) != address.value) start = add(start, address.value - offset);
  if (!space) return in(ir::Space::Generic, ir::kI64);
  switch (*space) {
    case StateSpace::Shared: return in(ir::Space::Shared, ir::kI32);
    case StateSpace::Local: return in(ir::Space::Local, ir::kI32);
    case StateSpace::Param: {
      bool isKernels = isNamed ? frame_.isKernelParameter(base) : frame_.isKernel() || spaceName == "param::entry";
      return in(isKernels ? ir::Space::Param : ir::Space::Local, ir::kI32);
    }
    case StateSpace::Const: {
      start = add(hidden(abi::Hidden::Variables), resize(ir::kI64, resize(ir::kI32, start), true));
      Place result = in(ir::Space::Global, ir::kI64);
      result.access.invariant = true;
      return result;
    }
    default: return in(ir::Space::Global, ir::kI64);
  }
}

Value Lowering::handle(const Operand& operand) {
  if (operand.kind == Operand::Kind::Slot && frame_.isKernelParameter(operand)) {
    return load(ir::kI64, addressOf(operand), {.space = ir::Space::Param});
  }
  if (operand.kind != Operand::Kind::Variable) return get(operand, *ptx::findType("u64"));
  if (frame_.spaceOf(operand) < StateSpace::Texture)
    ptx::reject(operand.text, "'{}' is not a texture, sampler or surface", operand.text);
  return load(ir::kI64, addressOf(operand), {.invariant = true});
}

void Lowering::trap(unsigned error) {
  buildTrap(*this, error);
  unreachable();
}

void Lowering::invalid(const std::string& reason) const { throw ptx::Fault{statement_.opcode, reason}; }

void Lowering::unsupported(const std::string& reason) const {
  throw ptx::Fault{statement_.opcode, reason, Failure::Unsupported};
}

}  // namespace ferry::frontend
