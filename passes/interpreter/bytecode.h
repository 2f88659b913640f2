// A kernel as instructions for a register machine.
//
// A register has 64 bits and holds a scalar, zero-extended; a vector takes one for each element. An instruction is
// fields of 16 bits, four to a word: its handler, its result's register, and then its operands' registers.
#pragma once

#include <optional>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

inline constexpr unsigned kFieldBits = 16, kFieldsPerWord = 4;
inline constexpr unsigned kHandlerField = 0, kResultField = 1, kFirstOperandField = 2;

constexpr unsigned wordsForOperands(size_t count) {
  return (kFirstOperandField + count + kFieldsPerWord - 1) / kFieldsPerWord;
}

// What the interpreter does for one kind of instruction.
struct Handler {
  enum class Kind : uint8_t {
    Operation,  // `model`, on other operands. A memory access has its offset as one more.
    Move,
    Jump,  // To the address in one of the words that follow. Its operands are the index, and the greatest index.
    Loop,  // Runs the native loop `loop`, and goes to wherever that leaves for.
  };

  Kind kind;
  Value model = nullptr;
  size_t loop = 0;

  // Whether it ends the thread or involves others.
  bool synchronises() const;
};

// Whether the operand is a constant that is compiled into the handler, and so has no field in the bytecode.
bool isBuiltIn(const Instruction& model, Value operand);
bool hasOffsetOperand(const Instruction& model);
// Whether it may wait for another thread, or let one go on.
bool involvesOtherThreads(Value instruction);

using NativeLoop = std::vector<Block*>;  // Its header is first.

struct Bytecode {
  std::vector<Handler> handlers;  // Those that synchronise are last.
  std::vector<uint64_t> code;
  std::vector<uint32_t> blockAddresses;     // Indices into `code`, by block.
  std::vector<uint32_t> variableRegisters;  // By variable.
  // Constants and the entry's values, in the order of their registers. They never change.
  std::vector<Value> invariants;
  uint32_t firstInvariant = 0;

  uint32_t registerCount() const { return firstInvariant + invariants.size(); }
};

// In variable form. Assembles all blocks but the entry. Gives nothing if the code would overflow Function::table, or
// the registers half of a thread's local memory.
std::optional<Bytecode> assemble(Function& function, const std::vector<NativeLoop>& loops);

}  // namespace ferry::ir::passes
