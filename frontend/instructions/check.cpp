#include "frontend/instructions/check.h"

#include "frontend/ptx/constants.h"
#include "frontend/ptx/special_registers.h"

namespace ferry::frontend {
namespace {

using ptx::Operand;
using ptx::reject;

void checkExactScalar(const Operand& scalar, const ptx::Type& type, const OperandRule& rule) {
  checkScalar(scalar, type, rule.isDestination);
  if (scalar.kind != Operand::Kind::Register) return;
  if (!rule.maySelect && (scalar.negated || !scalar.suffix.empty())) reject(scalar.text, "expected a plain register");
  if (!rule.mayBeWider && scalar.type->bits != type.held.bits()) {
    reject(scalar.text, "'{}' is a .{}, but a .{} is needed", scalar.text, scalar.type->name, type.name);
  }
}

void checkTyped(const Operand& operand, const ptx::Type& type, const OperandRule& rule, unsigned vectorLength) {
  if (operand.kind == Operand::Kind::Pair) {
    if (!rule.secondType) reject(operand.text, "this instruction has no second destination");
    checkScalar(operand.parts[1], *rule.secondType, true);
  }
  std::span<const Operand> scalars = scalarsOf(operand);
  size_t wanted = rule.length == OperandRule::Length::Scalar ? 1 : vectorLength;
  if (rule.length != OperandRule::Length::Any && scalars.size() != wanted) {
    reject(operand.text, "expected {} element{}, not {}", wanted, wanted == 1 ? "" : "s", scalars.size());
  }
  if (scalars.empty()) reject(operand.text, "a vector cannot be empty");
  for (const Operand& scalar : scalars) checkExactScalar(scalar, type, rule);
}

}  // namespace

std::span<const Operand> scalarsOf(const Operand& operand) {
  if (operand.kind == Operand::Kind::Pair) return scalarsOf(operand.parts[0]);
  return operand.kind == Operand::Kind::Vector ? std::span(operand.parts) : std::span(&operand, 1);
}

void checkScalar(const Operand& operand, const ptx::Type& type, bool isDestination) {
  bool wantsPredicate = type.kind == ptx::Type::Kind::Predicate;
  if (operand.kind == Operand::Kind::Register) {
    bool isPredicate = operand.type->kind == ptx::Type::Kind::Predicate;
    bool fits = type.held.isVector() == operand.type->held.isVector() && operand.type->bits >= type.bits;
    if (isPredicate != wantsPredicate || !fits) {
      reject(operand.text, "'{}' is a .{}, but a .{} is needed", operand.text, operand.type->name, type.name);
    }
    if (isDestination && operand.value != 0) reject(operand.text, "a constant cannot be added to a destination");
    if (operand.inverted && (isDestination || !isPredicate))
      reject(operand.text, "only a predicate that is read can take '!'");
    return;
  }
  if (isDestination) {
    if (operand.kind != Operand::Kind::Sink) reject(operand.text, "a destination must be a register");
    return;
  }
  switch (operand.kind) {
    case Operand::Kind::Integer:
    case Operand::Kind::Float32:
    case Operand::Kind::Float64:
      if (type.held.isVector()) reject(operand.text, "a constant cannot be a .{}", type.name);
      ptx::bitsOf(operand, type);
      return;
    case Operand::Kind::Special:
      if (wantsPredicate && ptx::Special(operand.index) == ptx::Special::IsExplicitCluster) return;
      [[fallthrough]];
    case Operand::Kind::Variable:
    case Operand::Kind::Slot:
    case Operand::Kind::Function:
      if (type.held.isInteger()) return;
      [[fallthrough]];
    default: reject(operand.text, "expected a .{} register or constant", type.name);
  }
}

const Match& checkStatement(const ptx::Statement& statement, ptx::Dialect dialect) {
  if (statement.guard) checkScalar(*statement.guard, *ptx::findType("pred"), false);
  const Match& match = matchStatement(statement, dialect);
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand& operand = statement.operands[index];
    switch (const OperandRule& rule = match.form->operands[index]; rule.kind) {
      case OperandRule::Kind::Typed: checkTyped(operand, *match.operandTypes[index], rule, match.vectorLength); break;
      case OperandRule::Kind::Number:
        if (operand.kind != Operand::Kind::Integer) reject(operand.text, "expected an integer constant");
        break;
      case OperandRule::Kind::Address:
        if (operand.kind != Operand::Kind::Address) reject(operand.text, "expected an address in brackets");
        break;
      case OperandRule::Kind::Any: break;
    }
  }
  return match;
}

}  // namespace ferry::frontend
