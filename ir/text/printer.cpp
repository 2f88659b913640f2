// Whatever has its default value is left out.
#include "ir/text.h"
#include "ir/text/spellings.h"
#include "support/format.h"
#include "support/numbers.h"
#include "support/text.h"

namespace ferry::ir {
namespace {

using namespace text;

// The verifier prints faulty instructions too, so the value may be out of range.
template <class Enum>
std::string_view wordFor(Enum value, Words words) {
  return static_cast<size_t>(value) < words.size() ? words[static_cast<size_t>(value)] : "?";
}

std::string nameOf(const Block* block) { return block->name.empty() ? format("b{}", block->id) : block->name; }

std::string nameOf(const Function& function, const Instruction& value) {
  auto named = function.valueNames.find(value.id);
  return named == function.valueNames.end() ? format("%{}", value.id) : "%" + named->second;
}

std::string operandText(const Function& function, Value value) {
  const Type type = value->type;
  if (value->op == Op::Undefined) return toString(type) + " undefined";
  if (!value->isConstant()) return nameOf(function, *value);
  if (type == kBool) return value->immediate ? "true" : "false";
  if (type.isInteger()) return format("{} {}", toString(type), signExtend(value->immediate, type.bits()));
  return format("{} {:#x}", toString(type), value->immediate);
}

std::string modifierText(const Instruction& instruction) {
  const Access& access = instruction.access;
  const Immediate immediate = infoOf(instruction.op).immediate;
  const bool hasAddress = instruction.accesses(access.space);
  std::string text;
  auto add = [&](bool applies, std::string_view word) { text += applies ? format(".{}", word) : ""; };
  if (immediate != Immediate::None) {
    const Words words = wordsFor(immediate);
    text = words.empty() ? format(".{}", instruction.immediate) : format(".{}", wordFor(instruction.immediate, words));
  }
  add(instruction.op == Op::FRound || instruction.rounding != Rounding::NearestEven,
      wordFor(instruction.rounding, kRoundings));
  add(instruction.flushes, "ftz");
  add(instruction.mayContract, "contract");
  add(hasAddress || access.space != Access().space, wordFor(access.space, kSpaces));
  add(access.order != Order::Weak, wordFor(access.order, kOrders));
  add(access.order != Order::Weak || access.scope != Access().scope, wordFor(access.scope, kScopes));
  add(access.invariant, "invariant");
  add(access.lockFree, "lock_free");
  add(access.asynchronous, "async");
  if (access.stride) text += format(".stride={}", int{access.stride});
  if (access.offset) text += format(".offset={}", access.offset);
  return text;
}

std::string headerText(const Function& function) {
  std::string text = format("kernel {}\n  stage {}\n", function.name, toString(function.stage));
  if (const auto& shape = function.blockShape) text += format("  block_shape {} {} {}\n", shape->x, shape->y, shape->z);
  std::map<std::string_view, uint32_t> defaults;
  const Function blank;
  forEachField(blank, [&](std::string_view name, uint32_t value) { defaults[name] = value; });
  if (function.blockShape) defaults["max_threads"] = function.blockShape->volume();
  forEachField(function, [&](std::string_view name, uint32_t value) {
    if (value != defaults[name]) text += format("  {} {}\n", name, value);
  });
  for (abi::Hidden hidden : function.layout.hidden) text += format("  layout.hidden {}\n", wordFor(hidden, kHiddens));
  for (size_t index = 0; const Slot& slot : function.slots)
    text += format("  slot {} size {} align {}\n", index++, slot.size, slot.alignment);
  for (size_t index = 0; uint64_t entry : function.table) text += format("  table {} {:#x}\n", index++, entry);
  for (size_t index = 0; Type type : function.variables) text += format("  variable {} {}\n", index++, toString(type));
  return text;
}

}  // namespace

std::string toString(Type type) {
  const std::string_view scalar = wordFor(type.scalar, kScalars);
  return type.isVector() ? format("{}x{}", scalar, type.elements) : std::string(scalar);
}

std::string_view toString(Stage stage) { return wordFor(stage, kStages); }

std::string toString(const Function& function, const Instruction& instruction) {
  std::vector<std::string> operands;
  if (instruction.callee) operands.push_back(format("@{}", instruction.callee));
  for (size_t index = 0; Value operand : instruction.operands) {
    operands.push_back(operandText(function, operand));
    if (instruction.op == Op::Phi && index < instruction.block->predecessors.size())
      operands.back() = format("[{}, {}]", operands.back(), nameOf(instruction.block->predecessors[index++]));
  }
  if (instruction.has(kTerminator)) {
    for (const Block* successor : instruction.block->successors) operands.push_back(nameOf(successor));
  }
  const std::string result =
      instruction.type == kVoid ? "" : format("{}: {} = ", nameOf(function, instruction), toString(instruction.type));
  return format("{}{}{}{}{}", result, infoOf(instruction.op).name, modifierText(instruction),
                operands.empty() ? "" : " ", join(operands));
}

std::string toString(const Function& function) {
  std::string text = headerText(function);
  for (const auto& block : function.blocks) {
    std::vector<std::string> predecessors;
    for (const Block* predecessor : block->predecessors) predecessors.push_back(nameOf(predecessor));
    text += format("{}:{}{}\n", nameOf(block.get()), predecessors.empty() ? "" : "  ; from ", join(predecessors));
    for (Value instruction : block->instructions) text += format("  {}\n", toString(function, *instruction));
  }
  return text;
}

}  // namespace ferry::ir
