#include "virtual_gpu/xe/isa/statement.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"

namespace xe {
namespace {

class Cursor {
 public:
  explicit Cursor(std::string_view text) : whole_(text), rest_(text) {}

  bool atEnd() const { return rest_.empty(); }
  bool atNumber() const { return rest_.size() > rest_.starts_with('-') && std::isdigit(rest_[rest_.starts_with('-')]); }

  bool take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }

  void expect(std::string_view prefix) {
    if (!take(prefix)) reject();
  }

  void finish() const {
    if (!atEnd()) reject();
  }

  std::string_view takeWhile(auto accepts) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, accepts));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view letters() {
    return takeWhile([](char c) { return std::isalpha(c); });
  }
  std::string_view name() {
    return takeWhile([](char c) { return std::isalnum(c); });
  }

  uint64_t number() {
    const bool negative = take("-");
    const int base = take("0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (error != std::errc()) reject();
    rest_ = {end, rest_.end()};
    return negative ? -value : value;
  }

  template <class Value, size_t kCount>
  Value choose(std::string_view word, const std::pair<std::string_view, Value> (&choices)[kCount]) const {
    for (const auto& [name, value] : choices) {
      if (name == word) return value;
    }
    reject();
  }

  [[noreturn]] void reject() const { refuse("the syntax", whole_); }

 private:
  std::string_view whole_, rest_;
};

std::vector<std::string_view> splitAt(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(text, separator)) {
    if (!word.empty()) words.emplace_back(word.begin(), word.end());
  }
  return words;
}

Type parseType(Cursor& cursor) {
  using enum Type;
  constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"ub", UB}, {"b", B},   {"uw", UW},     {"w", W}, {"ud", UD}, {"d", D},   {"uq", UQ}, {"q", Q},
      {"hf", HF}, {"bf", BF}, {"tf32", TF32}, {"f", F}, {"df", DF}, {"uv", UV}, {"v", V},   {"vf", VF}};
  return cursor.choose(cursor.name(), kTypes);
}

// <vertical;width,horizontal>, or fewer: a destination has only a stride, and a ternary's source has no width. A region
// that is given as <width,horizontal> takes each row's address from a0.
void parseRegion(Cursor& cursor, Operand& operand) {
  const auto next = [&] { return static_cast<uint8_t>(cursor.number()); };
  const uint8_t first = next();
  if (cursor.take(",")) {
    operand.kind = Operand::Kind::IndirectRows;
    operand.region = {0, first, next()};
  } else if (!cursor.take(";")) {
    operand.region = {first};
  } else if (const uint8_t second = next(); !cursor.take(",")) {
    operand.region = {second ? second : first};
  } else {
    operand.region = {first, second, next()};
  }
  cursor.expect(">");
  Region& region = operand.region;
  if (region.width == 0) cursor.reject();
  // Rows that join up are one stride.
  if (operand.kind != Operand::Kind::IndirectRows && region.width > 1 &&
      region.vertical == region.width * region.horizontal)
    region = {region.horizontal};
}

// Returns the element within the register, whose size only the type will tell.
uint32_t parseRegister(Cursor& cursor, Operand& operand) {
  constexpr std::pair<std::string_view, RegisterFile> kFiles[] = {
      {"r", kGeneral}, {"acc", kAccumulators}, {"f", kFlags},           {"a", kAddresses},       {"cr", kControl},
      {"sr", kState},  {"tm", kTimestamps},    {"ce", kChannelEnables}, {"msg", kMessageControl}};
  const RegisterFile file = cursor.choose(cursor.letters(), kFiles);
  const uint32_t number = cursor.atNumber() ? cursor.number() : 0;
  if (file > kFlags && number != 0) cursor.reject();
  operand.kind = Operand::Kind::Direct;
  operand.offset = static_cast<int32_t>(file + number * (file == kFlags ? 4 : model().registerBytes()));
  if (!cursor.take(".") || cursor.take("nomme")) return 0;
  if (!cursor.take("mme")) return cursor.number();
  operand.macroRegister = cursor.number();
  return 0;
}

Operand parseOperand(Cursor cursor) {
  Operand operand;
  if (cursor.atNumber()) {
    operand = {.kind = Operand::Kind::Immediate, .bits = cursor.number()};
    if (cursor.take(":a0.")) {
      operand.kind = Operand::Kind::Direct;
      operand.offset = static_cast<int32_t>(kAddresses + cursor.number() * sizeof(uint32_t));
    } else if (cursor.take(":")) {
      operand.type = parseType(cursor);
    }
    cursor.finish();
    return operand;
  }
  operand.negate = cursor.take("-");
  operand.invert = cursor.take("~");
  operand.absolute = cursor.take("(abs)");
  uint32_t element = 0;
  if (cursor.take("r[a0.")) {
    operand.kind = Operand::Kind::Indirect;
    operand.addressElement = cursor.number();
    if (cursor.take(",")) operand.offset = static_cast<int32_t>(cursor.number());
    cursor.expect("]");
  } else if (!cursor.take("null")) {
    element = parseRegister(cursor, operand);
  }
  if (cursor.take("<")) parseRegion(cursor, operand);
  if (cursor.take(":")) {
    if (cursor.atNumber()) {
      operand.registers = cursor.number();
    } else {
      operand.type = parseType(cursor);
    }
  }
  cursor.finish();
  operand.offset += static_cast<int32_t>(element * bytesOf(operand.type));
  return operand;
}

uint8_t parseFlag(Cursor& cursor) {
  cursor.expect("f");
  const uint64_t number = cursor.number();
  cursor.expect(".");
  return number * 32 + cursor.number() * 16;
}

// A group of 0 lanes stands for all that the instruction has.
void parsePredicate(Cursor cursor, Statement& statement) {
  cursor.expect("(");
  statement.noMask = cursor.take("W");
  if (!statement.noMask || cursor.take("&")) {
    Predicate& predicate = statement.predicate.emplace(cursor.take("~"));
    statement.flag = parseFlag(cursor);
    if (cursor.take(".")) {
      constexpr std::pair<std::string_view, bool> kReductions[] = {{"any", false}, {"all", true}};
      predicate.all = cursor.choose(cursor.letters(), kReductions);
      predicate.group = cursor.atNumber() ? cursor.number() : 0;
      if (predicate.group) cursor.expect("h");
    }
  }
  cursor.expect(")");
}

void parseCondition(Cursor& cursor, Statement& statement) {
  using enum Condition;
  constexpr std::pair<std::string_view, Condition> kConditions[] = {
      {"eq", Equal},   {"ne", NotEqual},       {"lt", Less},      {"le", LessOrEqual},
      {"gt", Greater}, {"ge", GreaterOrEqual}, {"un", Unordered}, {"eo", EarlyOut}};
  statement.condition = cursor.choose(cursor.letters(), kConditions);
  cursor.expect(")");
  statement.flag = parseFlag(cursor);
}

// sync.allrd and sync.allwr take a set of tokens, such as ($1,$4), which is an immediate mask.
Operand parseTokens(Cursor& cursor) {
  Operand mask{.kind = Operand::Kind::Immediate};
  do mask.bits |= uint64_t{1} << cursor.number();
  while (cursor.take(",$"));
  cursor.expect(")");
  return mask;
}

void parseWord(std::string_view word, Statement& statement) {
  Cursor cursor(word);
  if (cursor.take("(sat)")) {
    statement.saturate = true;
  } else if (cursor.take("($")) {
    statement.operands.push_back(parseTokens(cursor));
    return;
  } else if (!word.starts_with("(abs)") && cursor.take("(")) {
    if (!cursor.atNumber()) return parseCondition(cursor, statement);
    statement.lanes = cursor.number();
    cursor.expect("|M");
    statement.firstChannel = cursor.number();
    if (statement.firstChannel + statement.lanes > kMaxLanes) cursor.reject();
    return;
  }
  statement.operands.push_back(parseOperand(cursor));
}

void parseOption(std::string_view option, Statement& statement) {
  Cursor cursor(option);
  Waits& waits = statement.waits;
  if (cursor.take("$")) {
    const uint8_t token = cursor.number();
    if (cursor.take(".src")) {
      waits.sourcesRead |= 1U << token;
    } else if (cursor.take(".dst")) {
      waits.resultsWritten |= 1U << token;
    } else {
      waits.token = token;
    }
    return cursor.finish();
  }
  if (option.find('@') != option.npos) {
    constexpr std::pair<std::string_view, Pipe> kPipes[] = {{"", Pipe::Inferred}, {"A", Pipe::All},
                                                            {"I", Pipe::Integer}, {"F", Pipe::Float},
                                                            {"L", Pipe::Long},    {"M", Pipe::Math}};
    waits.pipe = cursor.choose(cursor.letters(), kPipes);
    cursor.expect("@");
    waits.distance = cursor.number();
    return;
  }
  // The others change only the encoding or the timing.
  constexpr std::string_view kHints[] = {"Compacted",  "NoCompact", "Switch",   "NoPreempt",
                                         "NoAccSBSet", "ExBSO",     "Serialize"};
  if (option == "AccWrEn") {
    statement.writesAccumulator = true;
  } else if (option == "EOT") {
    statement.endsThread = true;
  } else if (option == "Atomic") {
    statement.isAtomic = true;
  } else if (!std::ranges::count(kHints, option)) {
    refuse("the option", option);
  }
}

}  // namespace

void Statement::expectOperands(size_t count) const {
  if (operands.size() != count) fault("it should have {} operands", count);
}

Statement parse(std::string_view text) {
  Statement statement;
  text = text.substr(0, text.find("//"));
  for (const std::string_view word : splitAt(text, ' '))
    statement.text.append(statement.text.empty() ? "" : " ").append(word);

  if (const size_t brace = text.find('{'); brace != text.npos) {
    for (const std::string_view option : splitAt(text.substr(brace + 1, text.find('}') - brace - 1), ','))
      parseOption(option, statement);
    text = text.substr(0, brace);
  }
  const std::vector<std::string_view> words = splitAt(text, ' ');
  auto word = words.begin();
  if (word != words.end() && word->starts_with('(')) parsePredicate(Cursor(*word++), statement);
  if (word == words.end()) refuse("the syntax", text);
  const size_t dot = word->find('.');
  statement.mnemonic = word->substr(0, dot);
  if (dot != word->npos) statement.function = word->substr(dot + 1);
  while (++word != words.end()) parseWord(*word, statement);
  if (statement.predicate && statement.predicate->group == 0) statement.predicate->group = statement.lanes;
  return statement;
}

}  // namespace xe
