#include "virtual_gpu/rdna/isa/opcodes.h"

#include <cstring>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

const Opcodes& allOpcodes() {
  static const Opcodes& table = *[] {
    auto* table = new Opcodes;
    for (const auto addFamily : {addScalarAlu, addControl, addWaits, addVectorInteger, addVectorFloat,
                                 addVectorOrdering, addCrossLane, addMatrix, addMemory, addAtomics}) {
      addFamily(*table);
    }
    if (model().generation == Generation::Rdna2) addRdna2(*table);
    if (model().generation == Generation::Rdna4) addRdna4(*table);
    return table;
  }();
  return table;
}

}  // namespace

std::string spell(std::string_view first, std::string_view second, std::string_view third) {
  return std::string(first).append(second).append(third);
}

void Opcodes::add(std::string_view name, Binder binder) {
  binders_.insert_or_assign(std::string(name), std::move(binder));
}

void Opcodes::add(std::string_view name, Action (*binder)(Statement&)) { add(name, Binder(binder)); }

void Opcodes::add(std::string_view name, const VectorOpcode& opcode) {
  vectorOpcodes_.insert_or_assign(std::string(name), opcode);
}

void Opcodes::alias(std::string_view name, std::string_view original) {
  const auto binder = binders_.find(std::string(original));
  if (binder == binders_.end()) return add(name, vectorOpcode(std::string(original)));
  add(name, binder->second);
}

void Opcodes::aliasAll(std::string_view stem, std::string_view original) {
  std::vector<std::string> names;
  const auto collect = [&](const auto& rows) {
    for (const auto& [name, row] : rows) {
      if (name.starts_with(original)) names.push_back(name);
    }
  };
  collect(binders_);
  collect(vectorOpcodes_);
  for (const std::string& name : names) alias(spell(stem, name.substr(original.size())), name);
}

void addWithoutOperands(Opcodes& table, std::initializer_list<std::string_view> names, void (*action)(Wave&)) {
  for (const std::string_view name : names) {
    table.add(name, [action](Statement& statement) -> Action {
      statement.ignoreRest();
      return action;
    });
  }
}

const VectorOpcode& Opcodes::vectorOpcode(const std::string& name) const {
  const auto found = vectorOpcodes_.find(name);
  if (found == vectorOpcodes_.end()) refuse("the opcode", name);
  return found->second;
}

Action Opcodes::bind(std::string_view text, uint32_t firstWord, Footprint& footprint) const {
  constexpr std::string_view kDualPrefix = "v_dual_", kDualSeparator = " :: ";
  if (const size_t middle = text.find(kDualSeparator); middle != std::string_view::npos) {
    Statement x(text.substr(0, middle), firstWord, footprint);
    Statement y(text.substr(middle + kDualSeparator.size()), firstWord, footprint);
    const auto single = [&](const Statement& half) {
      return vectorOpcode(spell("v_", half.mnemonic().substr(kDualPrefix.size())));
    };
    Action action = bindDual(single(x), x, single(y), y);
    x.finish();
    y.finish();
    return action;
  }
  Statement statement(text, firstWord, footprint);
  const std::string name(statement.mnemonic());
  const auto binder = binders_.find(name);
  Action action = binder != binders_.end() ? binder->second(statement) : bindVector(vectorOpcode(name), statement);
  statement.finish();
  return action;
}

Instruction decode(std::span<const std::byte> code) {
  uint32_t firstWord = 0;
  std::memcpy(&firstWord, code.data(), std::min(code.size(), sizeof firstWord));
  const Disassembly disassembly = disassemble(code);
  // LLVM marks an operand that the encoding does not allow with a comment.
  if (disassembly.bytes == 0 || disassembly.text.find("/*") != std::string::npos) {
    throw Fault{hex(firstWord) + " starts no valid instruction"};
  }
  Instruction instruction{.bytes = disassembly.bytes};
  instruction.execute = allOpcodes().bind(disassembly.text, firstWord, instruction.footprint);
  return instruction;
}

}  // namespace rdna
