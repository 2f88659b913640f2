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
  unsigned since = 0;  // The first architecture that has it.
};

// In the table's order.
const std::vector<Form>& allForms();

// What each <name> in a rule's syntax stands for.
std::span<const std::pair<std::string_view, std::string_view>> modifierLists();

// A mnemonic, or with a dot a modifier, that PTX has and Ferry does not take.
struct Refused {
  std::string_view name, reason;
};
std::span<const Refused> refusedNames();

unsigned architectureNeededBy(const Match& match);

// Throws a Fault: InvalidPtx for what PTX does not have, and Unsupported for modifiers that no form takes, or for
// a form from after sm_89 that is newer than the module's target.
const Match& matchStatement(const ptx::Statement& statement, ptx::Dialect dialect);

}  // namespace ferry::frontend
