#include "frontend/ptx/lexer.h"

#include <algorithm>
#include <array>

#include "frontend/ptx/limits.h"

namespace ferry::frontend::ptx {
namespace {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

constexpr auto kNameCharacters = [] {
  std::array<bool, 256> table{};
  for (char c = '$'; c <= 'z'; ++c) table[c] = isDigit(c) || (c >= 'A' && c <= 'Z') || c >= 'a' || c == '_' || c == '$';
  return table;
}();

bool isNameCharacter(std::string_view text, size_t at) {
  return at < text.size() && kNameCharacters[static_cast<unsigned char>(text[at])];
}

size_t nameEnd(std::string_view text, size_t at) {
  while (isNameCharacter(text, at)) ++at;
  return at;
}

// Of one dotted part, such as .L2::128B
size_t modifierEnd(std::string_view text, size_t dot) {
  size_t end = nameEnd(text, dot + 1);
  while (text.substr(end).starts_with("::")) end = nameEnd(text, end + 2);
  return end;
}

size_t wordEnd(std::string_view text) {
  size_t end = nameEnd(text, 1);
  while (isNameCharacter(text, end + 1) && text[end] == '.') end = modifierEnd(text, end);
  return end;
}

size_t numberEnd(std::string_view text) {
  size_t end = nameEnd(text, 0);
  bool decimal =
      text.size() < 2 || text[0] != '0' || std::string_view("xXfFdDbB").find(text[1]) == std::string_view::npos;
  if (!decimal || end == text.size()) return end;
  if (text[end] == '.') end = nameEnd(text, end + 1);
  bool signedExponent = end < text.size() && (text[end - 1] | 0x20) == 'e' && (text[end] == '-' || text[end] == '+');
  return signedExponent ? nameEnd(text, end + 1) : end;
}

// Whether it starts with a number such as .25 or .5e-3, as opposed to a modifier such as .2d
bool startsWithFraction(std::string_view text) {
  if (text.size() < 2 || text[0] != '.' || !isDigit(text[1])) return false;
  size_t end = text.find_first_not_of("0123456789", 1);
  return !isNameCharacter(text, end) || (text[end] | 0x20) == 'e';
}

size_t stringEnd(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// Of a line marker from the C preprocessor, `# 12 "file" flags` or `#line 12 "file"`; 0 for any other use of '#'.
size_t lineMarkerEnd(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  std::string_view rest = line.substr(1);
  auto skip = [&](std::string_view set) { rest.remove_prefix(std::min(rest.find_first_not_of(set), rest.size())); };
  skip(" \t");
  if (rest.starts_with("line")) rest.remove_prefix(4);
  skip(" \t");
  if (rest.empty() || !isDigit(rest[0])) return 0;
  skip("0123456789 \t");
  if (rest.starts_with('"')) rest.remove_prefix(stringEnd(rest));
  skip("0123456789 \t");
  return line.size() - rest.size();
}

size_t symbolEnd(std::string_view text) {
  if (text.size() < 2) return 1;
  char first = text[0], second = text[1];
  bool doubled = first == second && (first == '<' || first == '>' || first == '&' || first == '|');
  bool comparison = second == '=' && (first == '<' || first == '>' || first == '=' || first == '!');
  return doubled || comparison ? 2 : 1;
}

// Character classes for plainInstructionEnd. After one that joins the next, a letter does not start a name.
enum Trait : uint8_t { kStartsName = 1, kJoinsNext = 2, kStops = 4 };

constexpr auto kTraits = [] {
  std::array<uint8_t, 256> table{};
  for (size_t c = 0; c < table.size(); ++c) table[c] = kNameCharacters[c] ? kStartsName | kJoinsNext : kStops;
  for (unsigned char c : std::string_view("0123456789%.")) table[c] = kJoinsNext;
  for (unsigned char c : std::string_view(" \t\r\n,[]+-|!")) table[c] = 0;
  return table;
}();

// Past the semicolon, or 0 if this is no instruction to skip.
size_t plainInstructionEnd(std::string_view text, const Lexer::NameTest& matters) {
  size_t at = 0;
  if (text.starts_with("@%") || text.starts_with("@!%")) at = nameEnd(text, text.find('%') + 1) + 1;
  bool isOpcode = at < text.size() && text[at] >= 'a' && text[at] <= 'z' && (at == 0 || text[at - 1] == ' ');
  if (!isOpcode || text.substr(at).starts_with("call")) return 0;
  uint8_t previous = kJoinsNext;
  for (bool inVector = false; at < text.size(); ++at) {
    char c = text[at];
    uint8_t traits = kTraits[static_cast<unsigned char>(c)];
    // One test passes over all ordinary characters, since this loop reads most of a large module.
    uint8_t wanted = previous & kJoinsNext ? kStops : kStops | kStartsName;
    previous = traits;
    if (!(traits & wanted)) continue;
    if (traits & kStartsName) {
      size_t end = nameEnd(text, at);
      if (matters(text.substr(at, end - at))) return 0;
      at = end - 1;
    } else if (c == (inVector ? '}' : '{')) {
      inVector = !inVector;
    } else {
      return c == ';' && !inVector ? at + 1 : 0;
    }
  }
  return 0;
}

}  // namespace

void Lexer::skipBlanks() {
  while (!rest_.empty()) {
    char c = rest_[0];
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//") || rest_.starts_with("@@DWARF")) {  // The second is ISA 1's debugging data.
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      rest_.remove_prefix(std::min(rest_.find("*/", 2), rest_.size() - 2) + 2);
    } else if (size_t end = c == '#' ? lineMarkerEnd(rest_) : 0) {
      rest_.remove_prefix(end);
    } else if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf"; rest_.starts_with(kByteOrderMark)) {
      rest_.remove_prefix(kByteOrderMark.size());
    } else {
      break;
    }
  }
}

void Lexer::scan() {
  skipBlanks();
  auto found = [&](Token::Kind kind, size_t end) {
    next_ = {kind, rest_.substr(0, end)};
    rest_.remove_prefix(end);
  };
  if (rest_.empty()) return found(Token::Kind::End, 0);
  char first = rest_[0];
  if (isDigit(first) || startsWithFraction(rest_)) return found(Token::Kind::Number, numberEnd(rest_));
  if (isNameCharacter(rest_, first == '%' ? 1 : 0)) return found(Token::Kind::Word, wordEnd(rest_));
  if (first == '.' && isNameCharacter(rest_, 1)) return found(Token::Kind::Directive, modifierEnd(rest_, 0));
  if (first == '"') return found(Token::Kind::String, stringEnd(rest_));
  found(Token::Kind::Symbol, symbolEnd(rest_));
}

std::string_view Lexer::take() {
  std::string_view text = next_.text;
  takenEnd_ = text.data() + text.size();
  scan();
  return text;
}

std::string_view Lexer::expect(std::string_view text) {
  if (!at(text)) unexpected(format("'{}'", text));
  return take();
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) unexpected(what);
  return take();
}

void Lexer::unexpected(std::string_view wanted) const {
  if (atEnd()) reject(next_.text, "expected {}, but the text ends here: it may be truncated", wanted);
  auto first = static_cast<unsigned char>(next_.text[0]);
  if (first < ' ' || first > '~') reject(next_.text, "expected {}, not the byte {:#04x}", wanted, first);
  reject(next_.text, "expected {}, not '{}'", wanted, next_.text.substr(0, 80));
}

void Lexer::skipBlock() {
  expect("{");
  for (size_t depth = 1; depth > 0; take()) {
    if (atEnd()) unexpected("'}'");
    depth += at("{") - at("}");
  }
}

uint64_t Lexer::skipPlainInstructions(const NameTest& matters) {
  uint64_t count = 0;
  rest_ = rest();
  for (; size_t end = plainInstructionEnd(rest_, matters); ++count) {
    rest_.remove_prefix(end);
    skipBlanks();
  }
  scan();
  return count;
}

void Lexer::skipStatement() {
  for (size_t depth = 0; !atEnd();) {
    if (at("}") && depth == 0) {
      // A vector's brace is followed by more of its statement; a scope's is not.
      Lexer ahead = *this;
      ahead.take();
      if (!ahead.at(",") && !ahead.at(";") && !ahead.at("]") && !ahead.at("|")) return;
    } else {
      depth += at("{") - at("}");
    }
    if (take() == ";") return;
  }
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == kMaxNesting)
    reject(lexer.peek().text, "nested more than {} deep, which is Ferry's limit", kMaxNesting);
  ++lexer.depth_;
}

}  // namespace ferry::frontend::ptx
