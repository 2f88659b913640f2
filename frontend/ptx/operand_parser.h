#pragma once

#include "frontend/ptx/lexer.h"
#include "frontend/ptx/scopes.h"

namespace ferry::frontend::ptx {

// Reads the operands of one function. A name that is not declared is taken for a label.
class OperandParser {
 public:
  OperandParser(Lexer& lexer, const Scopes& scopes) : lexer_(lexer), scopes_(scopes) {}

  Operand parseOperand();
  // Any operand but a label or a pair.
  Operand parseValue();
  // A call's (a, b).
  Operand parseList() { return parseParts(Operand::Kind::List, ")"); }

  // `where` is the name's place in the text, and `suffix` what follows its dot.
  Operand resolve(std::string_view name, std::string_view where, std::string_view suffix = {}) const;

 private:
  Operand parseTerm();
  Operand parseName(std::string_view wanted);
  Operand parsePrefixed();
  Operand parseArrayElement(Operand array);
  Operand parseParts(Operand::Kind kind, std::string_view closer);
  Operand parseAddress();

  Lexer& lexer_;
  const Scopes& scopes_;
  uint32_t terms_ = 0;
};

}  // namespace ferry::frontend::ptx
