// The instruction table, read into a form that statements are matched against.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/instructions/rule.h"
#include "frontend/ptx/module.h"

namespace ferry::frontend {

struct ModifierGroup {
  std::vector<std::string> words;
  bool optional = false;
  bool holdsTypes = false;
};

// One entry of Rule::operands.
struct OperandRule {
  enum class Kind : uint8_t { Typed, Number, Address, Any };
  enum class Length : uint8_t { Scalar, ByModifier, Any };

  Kind kind = Kind::Typed;
  Length length = Length::Scalar;
  bool isDestination = false, mayBeWider = false, maySelect = false, optional = false, doubled = false;
  unsigned typeIndex = 0;  // Unless it names one:
  const ptx::Type* type = nullptr;
  const ptx::Type* secondType = nullptr;
};

struct Form {
  const Rule* rule;
  std::string_view family;
  std::string_view mnemonic;
  std::vector<ModifierGroup> groups;
  std::vector<OperandRule> operands;
};

// A form, with the modifiers that one opcode gives it.
struct Match {
  const Form* form;
  std::vector<std::string_view> modifiers;  // One for each group; empty if it took none.
  std::vector<const ptx::Type*> types;
  std::vector<const ptx::Type*> operandTypes;  // Null for an operand that is not Typed.
  unsigned vectorLength = 1;
};

// In the table's order.
const std::vector<Form>& allForms();

// What each <name> in a rule's syntax stands for.
std::span<const std::pair<std::string_view, std::string_view>> modifierLists();

// Mnemonics that PTX has only for sm_90 and later.
std::span<const std::string_view> newerMnemonics();

// Throws a Fault: InvalidPtx for what PTX does not have, and Unsupported for modifiers that no form takes.
const Match& matchStatement(const ptx::Statement& statement, ptx::Dialect dialect);

}  // namespace ferry::frontend
