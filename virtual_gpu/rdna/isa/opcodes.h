// The table of opcodes. Each family adds its rows under the names in AMD's "RDNA3 Instruction Set Architecture", or
// under another generation's if RDNA 3 lacks the opcode. The disassembler prints only those of the simulated GPU.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>

#include "virtual_gpu/rdna/isa/statement.h"
#include "virtual_gpu/rdna/isa/vector_alu.h"
#include "virtual_gpu/rdna/isa/wave.h"

namespace rdna {

// What an instruction does, with its operands already worked out.
using Action = std::function<void(Wave&)>;
using Binder = std::function<Action(Statement&)>;

struct Instruction {
  Action execute;
  uint32_t bytes;
  Footprint footprint;
};

// Decodes the instruction that `code` starts with, or throws a Fault.
Instruction decode(std::span<const std::byte> code);

// A later row replaces an earlier one of the same name.
class Opcodes {
 public:
  void add(std::string_view name, Binder binder);
  void add(std::string_view name, Action (*binder)(Statement&));
  // An instruction of the vector ALU, in which each lane computes alone.
  void add(std::string_view name, const VectorOpcode& opcode);
  void alias(std::string_view name, std::string_view original);
  // For every name that starts with `original`.
  void aliasAll(std::string_view stem, std::string_view original);

  const VectorOpcode& vectorOpcode(const std::string& name) const;
  Action bind(std::string_view text, uint32_t firstWord, Footprint& footprint) const;

 private:
  std::unordered_map<std::string, Binder> binders_;
  std::unordered_map<std::string, VectorOpcode> vectorOpcodes_;
};

struct Renaming {
  std::string_view name, original;
};

// A mnemonic from its parts.
std::string spell(std::string_view first, std::string_view second, std::string_view third = "");

// For instructions whose operands change nothing here.
void addWithoutOperands(Opcodes& table, std::initializer_list<std::string_view> names, void (*action)(Wave&));

void addScalarAlu(Opcodes& table);
void addControl(Opcodes& table);
void addWaits(Opcodes& table);
void addVectorInteger(Opcodes& table);
void addVectorFloat(Opcodes& table);
void addVectorOrdering(Opcodes& table);
void addCrossLane(Opcodes& table);
void addMatrix(Opcodes& table);
void addMemory(Opcodes& table);
void addAtomics(Opcodes& table);

// These come after the families.
void addRdna2(Opcodes& table);
void addRdna4(Opcodes& table);
void addRdna4Atomics(Opcodes& table);
void addRdna4Matrix(Opcodes& table);

}  // namespace rdna
