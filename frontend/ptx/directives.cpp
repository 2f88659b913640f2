#include "frontend/ptx/directives.h"

#include <algorithm>
#include <charconv>

#include "frontend/ptx/constants.h"

namespace ferry::frontend::ptx {
namespace {

constexpr uint32_t kNewestVersion = 99, kOldestArchitecture = 10, kNewestArchitecture = 121;

// The first ISA version that knows an architecture.
uint32_t versionNeededBy(uint32_t architecture) {
  constexpr std::pair<uint32_t, uint32_t> kIntroductions[] = {
      {121, 88}, {120, 87}, {110, 90}, {103, 88}, {100, 86}, {89, 78}, {87, 74}, {86, 71}, {80, 70},
      {75, 63},  {72, 61},  {70, 60},  {60, 50},  {53, 42},  {52, 41}, {50, 40}, {30, 30}, {20, 20}};
  for (auto [first, version] : kIntroductions) {
    if (architecture >= first) return version;
  }
  return 0;
}

// Reads the digits at the start of `text`, and drops them.
uint32_t takeDigits(std::string_view& text) {
  uint32_t number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

uint32_t parseVersion(Lexer& lexer) {
  std::string_view text = lexer.expect(Token::Kind::Number, "a version"), rest = text;
  uint64_t major = takeDigits(rest);
  if (rest.size() != 2 || rest[0] != '.') reject(text, "expected a version such as 8.7");
  rest.remove_prefix(1);
  uint64_t version = 10 * major + takeDigits(rest);
  if (version > kNewestVersion) {
    throw Fault{text, format("PTX ISA {} is newer than Ferry, which reads up to 9.x", text),
                Failure::UnsupportedPtxVersion};
  }
  return version;
}

// None of them changes a result. NVIDIA's driver keeps doubles as doubles even under map_f64_to_f32.
bool isTargetOption(std::string_view word) {
  return word == "debug" || word == "texmode_unified" || word == "texmode_independent" || word == "map_f64_to_f32";
}

void skipSourcePosition(Lexer& lexer) {
  parseLiteral(lexer);                                     // The file
  parseLiteral(lexer);                                     // The line
  if (lexer.at(Token::Kind::Number)) parseLiteral(lexer);  // The column
}

// .loc 1 20 3, function_name label+4, inlined_at 1 9 5
void skipLoc(Lexer& lexer) {
  skipSourcePosition(lexer);
  while (lexer.accept(",")) {
    if (lexer.accept("inlined_at")) {
      skipSourcePosition(lexer);
      continue;
    }
    lexer.expect("function_name");
    lexer.expect(lexer.at(Token::Kind::Directive) ? Token::Kind::Directive : Token::Kind::Word, "a label");
    if (lexer.accept("+")) parseLiteral(lexer);
  }
}

// .file 1 "name", timestamp, size
void skipFile(Lexer& lexer) {
  parseLiteral(lexer);
  lexer.expect(Token::Kind::String, "a file's name");
  if (lexer.at(Token::Kind::String)) lexer.take();  // LLVM may write the directory first.
  while (lexer.accept(",")) parseLiteral(lexer);
}

}  // namespace

Dialect parseHeader(Lexer& lexer, Diagnostics& diagnostics) {
  lexer.expect(".version");
  Dialect dialect{.version = parseVersion(lexer)};
  lexer.expect(".target");
  dialect.architecture = parseTarget(lexer, dialect.version, diagnostics);
  // The manual's default is 32 bits, but NVIDIA's driver takes the host's size.
  if (lexer.at(".address_size")) {
    std::string_view where = lexer.take();
    if (parseLiteral(lexer) != 64) reject(where, "Ferry runs only 64-bit code");
  }
  return dialect;
}

uint32_t parseTarget(Lexer& lexer, uint32_t version, Diagnostics& diagnostics) {
  std::string_view first = lexer.peek().text;
  uint32_t architecture = 0;
  do {
    std::string_view word = lexer.expect(Token::Kind::Word, "a target");
    if (isTargetOption(word)) continue;
    std::string_view digits = word.substr(word.find('_') + 1);
    architecture = word.starts_with("sm_") || word.starts_with("compute_") ? takeDigits(digits) : 0;
    if (architecture < kOldestArchitecture) reject(word, "the target '{}' is not supported", word);
    if (architecture > kNewestArchitecture) {
      diagnostics.add(
          {word, format("this PTX is for {}, which is newer than Ferry: build with -arch=compute_{} or older", word,
                        kNewestArchitecture)});
    }
    if (uint32_t needed = versionNeededBy(architecture); version < needed)
      reject(word, "{} needs .version {}.{} or later", word, needed / 10, needed % 10);
  } while (lexer.accept(","));
  if (architecture == 0) reject(first, ".target names no architecture");
  return architecture;
}

bool parsePragma(Lexer& lexer) {
  bool keepsRolled = false;
  do {
    keepsRolled |= lexer.expect(Token::Kind::String, "a string") == "\"nounroll\"";
  } while (lexer.accept(","));
  lexer.expect(";");
  return keepsRolled;
}

bool skipDebugDirective(Lexer& lexer) {
  if (lexer.accept(".loc")) {
    skipLoc(lexer);
  } else if (lexer.accept(".file")) {
    skipFile(lexer);
  } else if (lexer.accept(".section")) {
    lexer.take();
    lexer.skipBlock();
  } else {
    return false;
  }
  return true;
}

}  // namespace ferry::frontend::ptx
