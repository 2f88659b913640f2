#include "frontend/ptx/constants.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <compare>
#include <optional>

#include "abi/kernel.h"
#include "support/numbers.h"

namespace ferry::frontend::ptx {
namespace {

struct Number {
  enum class Kind : uint8_t { Signed, Unsigned, Single, Double };
  Kind kind;
  uint64_t bits;

  static Number real(double value) { return {Kind::Double, std::bit_cast<uint64_t>(value)}; }
  static Number truth(bool value) { return {Kind::Signed, value}; }
  bool isReal() const { return kind >= Kind::Single; }
  Number negated() const {
    uint64_t sign = uint64_t{1} << (kind == Kind::Single ? 31 : 63);
    return {kind, isReal() ? bits ^ sign : -bits};
  }
  double asReal() const {
    if (kind == Kind::Single) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (kind == Kind::Double) return std::bit_cast<double>(bits);
    return kind == Kind::Signed ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
  }
};

Number readNumber(std::string_view text) {
  auto read = [&](std::string_view digits, auto value, auto form) {
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, form);
    if (error != std::errc() || end != digits.data() + digits.size())
      reject(text, "'{}' is not a number that fits 64 bits", text);
    return value;
  };
  char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' && text.size() == 10) return {Number::Kind::Single, read(text.substr(2), uint64_t{}, 16)};
  if (prefix == 'd' && text.size() == 18) return {Number::Kind::Double, read(text.substr(2), uint64_t{}, 16)};
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    return Number::real(read(text, double{}, std::chars_format::general));
  }
  bool suffixed = text.ends_with('U');
  std::string_view digits = text.substr(0, text.size() - suffixed);
  uint64_t value = prefix == 'x' || prefix == 'b' ? read(digits.substr(2), uint64_t{}, prefix == 'x' ? 16 : 2)
                                                  : read(digits, uint64_t{}, text[0] == '0' ? 8 : 10);
  return {suffixed || value >> 63 ? Number::Kind::Unsigned : Number::Kind::Signed, value};
}

// As in C; 0 for what is not a binary operator.
int precedenceOf(const Token& token) {
  if (token.kind != Token::Kind::Symbol) return 0;
  bool single = token.text.size() == 1;
  switch (token.text[0]) {
    case '*':
    case '/':
    case '%': return 10;
    case '+':
    case '-': return 9;
    case '<':
    case '>': return single || token.text[1] == '=' ? 7 : 8;
    case '=':
    case '!': return single ? 0 : 6;
    case '&': return single ? 5 : 2;
    case '^': return 4;
    case '|': return single ? 3 : 1;
    default: return 0;
  }
}

std::optional<Number> compareNumbers(std::string_view op, std::partial_ordering order) {
  if (op == "==" || op == "!=") return Number::truth((order == 0) == (op == "=="));
  if (op == "<" || op == ">") return Number::truth(op == "<" ? order < 0 : order > 0);
  if (op == "<=" || op == ">=") return Number::truth(op == "<=" ? order <= 0 : order >= 0);
  return std::nullopt;
}

Number applyToReals(std::string_view op, double a, double b) {
  if (auto truth = compareNumbers(op, a <=> b)) return *truth;
  if (op == "+" || op == "-") return Number::real(op == "+" ? a + b : a - b);
  if (op == "*" || op == "/") return Number::real(op == "*" ? a * b : a / b);
  reject(op, "'{}' takes integers", op);
}

Number applyOperator(std::string_view op, Number left, Number right) {
  if (left.isReal() || right.isReal()) return applyToReals(op, left.asReal(), right.asReal());
  Number::Kind kind = std::max(left.kind, right.kind);
  bool isSigned = kind == Number::Kind::Signed;
  uint64_t a = left.bits, b = right.bits;
  auto signedA = static_cast<int64_t>(a), signedB = static_cast<int64_t>(b);
  if (auto truth = compareNumbers(op, isSigned ? signedA <=> signedB : a <=> b)) return *truth;
  if (op == "&&" || op == "||") return Number::truth(op == "&&" ? a && b : a || b);
  if ((op == "/" || op == "%") && b == 0) reject(op, "division by zero");
  switch (op[0]) {
    case '+': return {kind, a + b};
    case '-': return {kind, a - b};
    case '*': return {kind, a * b};
    case '/':
      if (!isSigned) return {kind, a / b};
      return {kind, signedB == -1 ? -a : static_cast<uint64_t>(signedA / signedB)};  // INT64_MIN / -1 would trap.
    case '%': return {Number::Kind::Signed, a % b};
    case '&': return {Number::Kind::Unsigned, a & b};
    case '|': return {Number::Kind::Unsigned, a | b};
    case '^': return {Number::Kind::Unsigned, a ^ b};
    case '<': return {left.kind, b < 64 ? a << b : 0};
    default:
      if (left.kind == Number::Kind::Signed)
        return {left.kind, static_cast<uint64_t>(signedA >> std::min<uint64_t>(b, 63))};
      return {left.kind, b < 64 ? a >> b : 0};
  }
}

Number parseExpression(Lexer& lexer);

Number parseUnary(Lexer& lexer) {
  if (lexer.at(Token::Kind::Number)) return readNumber(lexer.take());
  if (lexer.accept("WARP_SZ")) return {Number::Kind::Signed, abi::kWarpSize};
  if (!atConstant(lexer)) lexer.unexpected("a number");
  Lexer::Nesting nesting(lexer);
  std::string_view op = lexer.take();
  if (op == "(" && !lexer.at(".s64") && !lexer.at(".u64")) {
    Number inner = parseExpression(lexer);
    lexer.expect(")");
    return inner;
  }
  if (op == "(") {
    op = lexer.take();
    lexer.expect(")");
  }
  Number value = parseUnary(lexer);
  if (op == "+") return value;
  if (op == "-") return value.negated();
  if (value.isReal()) reject(op, "'{}' takes an integer", op);
  if (op == "!") return Number::truth(!value.bits);
  return {op == ".s64" ? Number::Kind::Signed : Number::Kind::Unsigned, op == "~" ? ~value.bits : value.bits};
}

Number parseBinary(Lexer& lexer, int weakest) {
  Number left = parseUnary(lexer);
  for (int precedence; (precedence = precedenceOf(lexer.peek())) >= weakest;) {
    std::string_view op = lexer.take();
    left = applyOperator(op, left, parseBinary(lexer, precedence + 1));
  }
  return left;
}

Number parseExpression(Lexer& lexer) {
  Number condition = parseBinary(lexer, 1);
  if (!lexer.accept("?")) return condition;
  Lexer::Nesting nesting(lexer);
  Number ifTrue = parseExpression(lexer);
  lexer.expect(":");
  Number ifFalse = parseExpression(lexer);
  return condition.bits ? ifTrue : ifFalse;
}

}  // namespace

bool atConstant(const Lexer& lexer) {
  std::string_view text = lexer.peek().text;
  if (lexer.at(Token::Kind::Symbol))
    return text.size() == 1 && std::string_view("+-!~(").find(text) != std::string_view::npos;
  return lexer.at(Token::Kind::Number) || text == "WARP_SZ";
}

Operand parseConstant(Lexer& lexer) {
  std::string_view first = lexer.peek().text;
  Number number = parseExpression(lexer);
  Operand::Kind kind = !number.isReal()                      ? Operand::Kind::Integer
                       : number.kind == Number::Kind::Single ? Operand::Kind::Float32
                                                             : Operand::Kind::Float64;
  return {.kind = kind, .value = number.bits, .text = lexer.since(first)};
}

uint64_t parseInteger(Lexer& lexer) {
  Operand constant = parseConstant(lexer);
  if (constant.kind != Operand::Kind::Integer) reject(constant.text, "expected an integer");
  return constant.value;
}

uint64_t parseLiteral(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return abi::kWarpSize;
  std::string_view text = lexer.expect(Token::Kind::Number, "a number");
  Number number = readNumber(text);
  if (number.isReal()) reject(text, "expected an integer");
  return number.bits;
}

uint64_t bitsOf(const Operand& constant, const Type& type) {
  if (constant.kind == Operand::Kind::Integer) {
    if (type.kind == Type::Kind::Predicate) return constant.value != 0;
    if (type != "f32" && type != "f64") return constant.value & lowBits(type.bits);
  }
  Number number{constant.kind == Operand::Kind::Integer   ? Number::Kind::Signed
                : constant.kind == Operand::Kind::Float32 ? Number::Kind::Single
                                                          : Number::Kind::Double,
                constant.value};
  if (type == "f64" && number.kind == Number::Kind::Single) return number.bits;  // NVIDIA does not convert it.
  if (type == "f64" || type == "b64") return std::bit_cast<uint64_t>(number.asReal());
  if (type == "f16") return std::bit_cast<uint16_t>(static_cast<_Float16>(number.asReal()));
  if (type != "f32" && type != "b32" && type != "tf32")
    reject(constant.text, "a floating-point constant cannot be a .{}", type.name);
  return number.kind == Number::Kind::Single ? number.bits
                                             : std::bit_cast<uint32_t>(static_cast<float>(number.asReal()));
}

}  // namespace ferry::frontend::ptx
