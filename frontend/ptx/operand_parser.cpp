#include "frontend/ptx/operand_parser.h"

#include <utility>

#include "frontend/ptx/constants.h"
#include "frontend/ptx/limits.h"
#include "frontend/ptx/special_registers.h"

namespace ferry::frontend::ptx {
namespace {

using Kind = Operand::Kind;

// The element that x, y, z, w or r, g, b, a selects.
std::optional<uint32_t> elementNamed(std::string_view suffix) {
  size_t position = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
  return position == std::string_view::npos ? std::nullopt : std::optional<uint32_t>(position % kMaxElements);
}

Operand elementOf(Operand vector, uint32_t element) {
  vector.suffix = {};
  if (vector.kind == Kind::Special) {
    vector.axis = element;
  } else {
    vector.index += element;
  }
  return vector;
}

void requireDeclared(const Operand& operand) {
  if (operand.kind == Kind::Label) reject(operand.text, "'{}' is not declared", operand.text);
}

bool isIntegerRegister(const Operand& operand) {
  if (operand.kind == Kind::Special) return true;
  return operand.kind == Kind::Register && !operand.type->isFloat() && operand.type->bits >= 8 &&
         operand.type->bits <= 64 && operand.suffix.empty() && !operand.negated && !operand.inverted;
}

}  // namespace

Operand OperandParser::resolve(std::string_view name, std::string_view where, std::string_view suffix) const {
  std::optional<Binding> binding = scopes_.lookUp(name);
  if (!binding) return {.kind = Kind::Label, .text = where};
  Operand operand{.kind = binding->kind,
                  .atModuleScope = binding->atModuleScope,
                  .index = binding->index,
                  .type = binding->type,
                  .text = where,
                  .suffix = suffix};
  bool isSpecial = operand.kind == Kind::Special;
  uint32_t elements = isSpecial && Special(operand.index) <= Special::ClusterShape ? kMaxElements : binding->elements;
  if (elements == 1) {
    if (!suffix.empty() && operand.kind != Kind::Register) reject(where, "'{}' has no '.{}'", name, suffix);
    return operand;
  }
  if (!suffix.empty()) {
    std::optional<uint32_t> element = elementNamed(suffix);
    if (!element || *element >= elements) reject(where, "'{}' has no '.{}'", name, suffix);
    return elementOf(operand, *element);
  }
  Operand vector{.kind = Kind::Vector, .text = where};
  for (uint32_t element = 0; element < elements; ++element) vector.parts.push_back(elementOf(operand, element));
  return vector;
}

Operand OperandParser::parseOperand() {
  Operand first = parseTerm();
  if (!lexer_.accept("|")) return first;
  Operand second = parseValue();
  requireDeclared(first);
  return {.kind = Kind::Pair, .text = lexer_.since(first.text), .parts = {std::move(first), std::move(second)}};
}

Operand OperandParser::parseValue() {
  Operand operand = parseTerm();
  requireDeclared(operand);
  return operand;
}

Operand OperandParser::parseTerm() {
  if (++terms_ > kMaxOperands)
    reject(lexer_.peek().text, "the function has more than {} operands, which is Ferry's limit", kMaxOperands);
  if (lexer_.at("{")) return parseParts(Kind::Vector, "}");
  if (lexer_.at("[")) return parseAddress();
  if (lexer_.at("!") || lexer_.at("-")) {
    Lexer ahead = lexer_;
    ahead.take();
    if (!atConstant(ahead)) return parsePrefixed();
  }
  if (atConstant(lexer_)) return parseConstant(lexer_);
  if (lexer_.at("_")) return {.kind = Kind::Sink, .text = lexer_.take()};

  Operand operand = parseName("an operand");
  bool isInMemory = operand.kind == Kind::Variable || operand.kind == Kind::Slot;
  if (isInMemory && lexer_.at("[")) return parseArrayElement(std::move(operand));
  if (lexer_.at("+") || lexer_.at("-")) {
    requireDeclared(operand);
    if (!isInMemory && !isIntegerRegister(operand))
      reject(operand.text, "a constant can be added only to a variable's address or an integer register");
    operand.value = parseInteger(lexer_);
  }
  return operand;
}

Operand OperandParser::parseName(std::string_view wanted) {
  std::string_view word = lexer_.expect(Token::Kind::Word, wanted);
  if (size_t dot = word.find('.'); dot != std::string_view::npos)
    return resolve(word.substr(0, dot), word, word.substr(dot + 1));
  // Blanks may stand before a selector's dot.
  if (!lexer_.at(Token::Kind::Directive)) return resolve(word, word);
  std::string_view suffix = lexer_.take().substr(1);
  return resolve(word, lexer_.since(word), suffix);
}

Operand OperandParser::parsePrefixed() {
  bool inverts = lexer_.take() == "!";
  Operand operand = parseName("a register");
  requireDeclared(operand);
  if (operand.kind != Kind::Register) reject(operand.text, "expected a register");
  operand.inverted = inverts;
  operand.negated = !inverts;
  return operand;
}

// The index counts scalars of the array's type, whatever its dimensions and even if it holds vectors.
Operand OperandParser::parseArrayElement(Operand array) {
  Lexer::Nesting nesting(lexer_);
  lexer_.expect("[");
  Operand index = parseValue();
  if (index.kind == Kind::Integer) {
    array.value = index.value * array.type->bytes();
  } else if (isIntegerRegister(index)) {
    array.parts.push_back(std::move(index));
  } else {
    reject(index.text, "an index must be an integer constant, an integer register, or their sum");
  }
  lexer_.expect("]");
  return {.kind = Kind::Address, .text = lexer_.since(array.text), .parts = {std::move(array)}};
}

Operand OperandParser::parseParts(Kind kind, std::string_view closer) {
  Lexer::Nesting nesting(lexer_);
  Operand list{.kind = kind, .text = lexer_.take()};
  while (!lexer_.accept(closer)) {
    if (!list.parts.empty()) lexer_.expect(",");
    list.parts.push_back(parseValue());
  }
  list.text = lexer_.since(list.text);
  return list;
}

Operand OperandParser::parseAddress() {
  Lexer::Nesting nesting(lexer_);
  Operand address{.kind = Kind::Address, .text = lexer_.take()};
  Operand& base = address.parts.emplace_back(parseValue());
  if (base.kind == Kind::Register) address.value = std::exchange(base.value, 0);
  while (lexer_.accept(",")) address.parts.push_back(parseValue());
  lexer_.expect("]");
  address.text = lexer_.since(address.text);
  return address;
}

}  // namespace ferry::frontend::ptx
