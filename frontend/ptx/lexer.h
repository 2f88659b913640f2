#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "frontend/ptx/diagnostics.h"

namespace ferry::frontend::ptx {

struct Token {
  enum class Kind : uint8_t {
    End,
    Word,       // A name with any dotted parts that touch it: ld.global.f32, %tid.x
    Directive,  // .reg
    Number,
    String,
    Symbol,  // Punctuation, an operator, or a character that PTX does not have.
  };

  Kind kind = Kind::End;
  std::string_view text;
};

// Tokens, one ahead. Copying it saves its place.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : rest_(text) { scan(); }

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }
  bool atEnd() const { return at(Token::Kind::End); }

  std::string_view take();
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    take();
    return true;
  }
  std::string_view expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  // From the start of an earlier token to the end of the last one taken.
  std::string_view since(std::string_view first) const { return {first.data(), takenEnd_}; }
  // From the next token to the end of the text.
  std::string_view rest() const { return {next_.text.data(), rest_.data() + rest_.size()}; }

  // Skips a { } block, unread.
  void skipBlock();
  // At a statement's start: skips instructions and returns how many. It stops before a call, before an instruction that
  // has a name for which `matters` holds, and before anything unusual. Names that start with '%' are not tested.
  using NameTest = std::function<bool(std::string_view name)>;
  uint64_t skipPlainInstructions(const NameTest& matters);
  // After a fault: skips to the end of the statement, or up to the brace that closes its scope.
  void skipStatement();

  // Counts one level of recursion for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  void scan();
  void skipBlanks();

  std::string_view rest_;
  Token next_;
  const char* takenEnd_ = nullptr;
  uint32_t depth_ = 0;
};

}  // namespace ferry::frontend::ptx
