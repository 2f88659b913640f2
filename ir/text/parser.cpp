// The text is read line by line, twice: first for the blocks and values that it defines, then for the rest. So an
// operand may come before its definition, as a phi's does.
#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/text.h"
#include "ir/text/spellings.h"
#include "support/error.h"

namespace ferry::ir {
namespace {

using namespace text;

// A value keeps its number as its id, so that dumps of successive passes can be compared. This bounds the memory.
constexpr uint32_t kMaxValueNumber = 1 << 24;

bool isNumber(std::string_view word) { return !word.empty() && word.find_first_not_of("0123456789") == word.npos; }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = text.find_first_not_of(separators); start != text.npos;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

template <class Enum>
bool readWord(std::string_view word, Words words, Enum& into) {
  const auto found = std::ranges::find(words, word);
  if (found != words.end()) into = static_cast<Enum>(found - words.begin());
  return found != words.end();
}

// The words of one line. Commas and brackets only separate them, and a semicolon starts a comment.
class Line {
 public:
  Line(std::string_view text, size_t number)
      : words_(split(text.substr(0, text.find(';')), " \t\r,[]")), number_(number) {}

  [[noreturn]] void reject(std::string_view fault) const {
    fail(Failure::InvalidValue, "line {} of the IR: {}", number_, fault);
  }

  bool atEnd() const { return next_ == words_.size(); }
  std::string_view peek() const { return atEnd() ? "" : words_[next_]; }
  bool definesValue() const { return peek().starts_with('%') && peek().ends_with(':'); }
  bool definesBlock() const { return !definesValue() && peek().ends_with(':'); }
  bool isHeader() const { return peek().front() >= 'a' && peek().front() <= 'z'; }  // Operations have capitals.
  std::string_view definedName() const { return peek().substr(0, peek().size() - 1); }

  std::string_view take() {
    if (atEnd()) reject("the line ends too soon");
    return words_[next_++];
  }

  void expect(std::string_view word) {
    if (take() != word) reject(format("expected '{}'", word));
  }

  void expectEnd() const {
    if (!atEnd()) reject(format("unexpected '{}'", peek()));
  }

  template <class Number>
  Number numberOf(std::string_view word) const {
    const bool isHex = word.starts_with("0x");
    Number number{};
    const auto [end, error] = std::from_chars(word.begin() + (isHex ? 2 : 0), word.end(), number, isHex ? 16 : 10);
    if (error != std::errc() || end != word.end()) reject(format("'{}' is not a number in range", word));
    return number;
  }
  uint32_t takeNumber() { return numberOf<uint32_t>(take()); }

  template <class Enum>
  Enum enumOf(std::string_view word, Words words) const {
    Enum value{};
    if (!readWord(word, words, value)) reject(format("unknown word '{}'", word));
    return value;
  }

  Type takeType() {
    const std::string_view word = take();
    const size_t cross = word.find('x');
    return {enumOf<Scalar>(word.substr(0, cross), kScalars),
            cross == word.npos ? uint8_t{1} : numberOf<uint8_t>(word.substr(cross + 1))};
  }

 private:
  std::vector<std::string_view> words_;
  size_t number_, next_ = 0;
};

void readModifier(const Line& line, std::string_view word, Instruction& instruction) {
  Access& access = instruction.access;
  const std::string_view name = word.substr(0, word.find('=')), number = word.substr(word.find('=') + 1);
  if (word == "ftz") {
    instruction.flushes = true;
  } else if (word == "contract") {
    instruction.mayContract = true;
  } else if (word == "invariant") {
    access.invariant = true;
  } else if (word == "lock_free") {
    access.lockFree = true;
  } else if (word == "async") {
    access.asynchronous = true;
  } else if (name == "stride") {
    access.stride = line.numberOf<int8_t>(number);
  } else if (name == "offset") {
    access.offset = line.numberOf<int32_t>(number);
  } else if (!readWord(word, kRoundings, instruction.rounding) && !readWord(word, kSpaces, access.space) &&
             !readWord(word, kOrders, access.order) && !readWord(word, kScopes, access.scope)) {
    line.reject(format("unknown modifier '.{}'", word));
  }
}

// Such as Atomic.add.shared.relaxed.block: the operation, its immediate if it has one, and modifiers.
void readOpcode(Line& line, Instruction& instruction) {
  const std::string_view opcode = line.take();
  const std::vector<std::string_view> parts = split(opcode, ".");
  const OpInfo* info = std::ranges::find(kOps, parts.empty() ? opcode : parts[0], &OpInfo::name);
  if (info == std::end(kOps)) line.reject(format("unknown operation '{}'", opcode));
  instruction.op = static_cast<Op>(info - kOps);

  const bool hasImmediate = info->immediate != Immediate::None;
  if (hasImmediate) {
    if (parts.size() < 2) line.reject(format("{} needs an immediate", info->name));
    const Words words = wordsFor(info->immediate);
    instruction.immediate = words.empty() ? line.numberOf<uint64_t>(parts[1]) : line.enumOf<uint64_t>(parts[1], words);
  }
  for (std::string_view word : parts | std::views::drop(1 + hasImmediate)) readModifier(line, word, instruction);
}

class Parser {
 public:
  explicit Parser(std::string_view text) {
    for (size_t number = 0; const auto& range : std::views::split(text, '\n')) {
      if (Line line(std::string_view(range.begin(), range.end()), ++number); !line.atEnd()) lines_.push_back(line);
    }
  }

  Function run() {
    declareNames();
    if (function_.blocks.empty()) fail(Failure::InvalidValue, "the IR has no block");
    Block* block = nullptr;
    for (Line& line : lines_) {
      if (line.definesBlock()) {
        block = blocks_.at(line.definedName());
        line.take();
      } else if (line.isHeader()) {
        readHeaderLine(line);
      } else if (block) {
        readInstruction(line, *block);
      } else {
        line.reject("the instruction is in no block");
      }
      line.expectEnd();
    }
    connectPhis();
    function_.sortBlocks();
    return std::move(function_);
  }

 private:
  struct PendingPhi {
    Value phi;
    std::vector<Block*> sources;  // Of its operands, as written.
    const Line* line;
  };

  void declareNames() {
    std::vector<Value> byNumber;
    for (const Line& line : lines_) {
      if (!line.definesValue() || !isNumber(line.definedName().substr(1))) continue;
      const auto number = line.numberOf<uint32_t>(line.definedName().substr(1));
      if (number > kMaxValueNumber) line.reject("the value's number is too large");
      while (byNumber.size() <= number) byNumber.push_back(function_.create({}));
      declare(line, values_, byNumber[number]);
    }
    for (const Line& line : lines_) {
      const std::string_view name = line.definedName();
      if (line.definesBlock()) {
        Block* block = declare(line, blocks_, function_.addBlock());
        if (!name.starts_with('b') || !isNumber(name.substr(1))) block->name = name;
      } else if (line.definesValue() && !isNumber(name.substr(1))) {
        function_.valueNames[declare(line, values_, function_.create({}))->id] = name.substr(1);
      }
    }
  }

  template <class Thing>
  static Thing declare(const Line& line, std::unordered_map<std::string_view, Thing>& names, Thing thing) {
    if (!names.emplace(line.definedName(), thing).second)
      line.reject(format("'{}' is defined twice", line.definedName()));
    return thing;
  }

  template <class Thing>
  static Thing takeNamed(Line& line, const std::unordered_map<std::string_view, Thing>& names) {
    const std::string_view name = line.take();
    const auto found = names.find(name);
    if (found == names.end()) line.reject(format("'{}' is not defined", name));
    return found->second;
  }

  void readHeaderLine(Line& line) {
    const std::string_view key = line.take();
    if (key == "kernel") {
      function_.name = line.atEnd() ? "" : line.take();
    } else if (key == "stage") {
      function_.stage = line.enumOf<Stage>(line.take(), kStages);
    } else if (key == "block_shape") {
      function_.blockShape = {line.takeNumber(), line.takeNumber(), line.takeNumber()};
      function_.maxThreads = function_.blockShape->volume();  // Unless a later line says otherwise.
    } else if (key == "layout.hidden") {
      function_.layout.hidden.push_back(line.enumOf<abi::Hidden>(line.take(), kHiddens));
    } else if (key == "slot") {
      line.expect(std::to_string(function_.slots.size()));
      line.expect("size");
      const uint32_t size = line.takeNumber();
      line.expect("align");
      function_.addSlot({size, line.takeNumber()});
    } else if (key == "table") {
      line.expect(std::to_string(function_.table.size()));
      function_.table.push_back(line.numberOf<uint64_t>(line.take()));
    } else if (key == "variable") {
      line.expect(std::to_string(function_.variables.size()));
      function_.addVariable(line.takeType());
    } else {
      bool isField = false;
      forEachField(function_, [&](std::string_view name, auto& field) {
        if (name == key) field = line.takeNumber();
        isField |= name == key;
      });
      if (!isField) line.reject(format("unknown header line '{}'", key));
    }
  }

  Value takeOperand(Line& line) {
    if (line.peek().starts_with('%')) return takeNamed(line, values_);
    if (line.peek() == "true" || line.peek() == "false") return function_.constant(kBool, line.take() == "true");
    const Type type = line.takeType();
    const std::string_view word = line.take();
    if (word == "undefined") return function_.undefined(type);
    return function_.constant(type,
                              word.starts_with('-') ? line.numberOf<int64_t>(word) : line.numberOf<uint64_t>(word));
  }

  void readInstruction(Line& line, Block& block) {
    const bool hasResult = line.definesValue();
    Value instruction = hasResult ? values_.at(line.definedName()) : function_.create({});
    if (hasResult) {
      line.take();
      instruction->type = line.takeType();
      line.expect("=");
    }
    readOpcode(line, *instruction);
    if (line.peek().starts_with('@')) instruction->callee = Builder::intern(line.take().substr(1));
    if (hasResult && instruction->type == kVoid) line.reject("a value cannot be void");
    instruction->block = &block;
    block.instructions.push_back(instruction);

    if (instruction->op == Op::Phi) phis_.push_back({instruction, {}, &line});
    if (instruction->has(kTerminator) && !block.successors.empty()) line.reject("the block has ended");
    const bool hasSelector = instruction->op == Op::Branch || instruction->op == Op::Switch;
    if (hasSelector) instruction->operands.push_back(takeOperand(line));
    while (!line.atEnd()) {
      if (instruction->has(kTerminator)) {
        block.successors.push_back(takeNamed(line, blocks_));
        block.successors.back()->predecessors.push_back(&block);
      } else {
        instruction->operands.push_back(takeOperand(line));
        if (instruction->op == Op::Phi) phis_.back().sources.push_back(takeNamed(line, blocks_));
      }
    }
  }

  // Puts each phi's operands in the order of its block's predecessors.
  void connectPhis() {
    for (const auto& [phi, sources, line] : phis_) {
      const std::vector<Block*>& predecessors = phi->block->predecessors;
      if (sources == predecessors) continue;
      if (!std::ranges::is_permutation(sources, predecessors)) line->reject("a phi names each predecessor once");
      const std::vector<Value> written = phi->operands;
      for (size_t index = 0; index < written.size(); ++index)
        phi->operands[phi->block->edgeFrom(sources[index])] = written[index];
    }
  }

  std::vector<Line> lines_;
  Function function_;
  std::unordered_map<std::string_view, Value> values_;
  std::unordered_map<std::string_view, Block*> blocks_;
  std::vector<PendingPhi> phis_;
};

}  // namespace

Function parse(std::string_view text) { return Parser(text).run(); }

}  // namespace ferry::ir
