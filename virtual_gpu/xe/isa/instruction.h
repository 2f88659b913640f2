// The table of opcodes. Each family adds its rows under libiga's names, which are those of Intel's manuals.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "virtual_gpu/xe/isa/iga.h"
#include "virtual_gpu/xe/isa/scoreboard.h"
#include "virtual_gpu/xe/isa/statement.h"

namespace xe {

class Thread;

// What an instruction does, with all that its text decides already worked out.
using Action = std::function<void(Thread&)>;

struct Instruction : Statement {
  uint32_t bytes = 0;
  Usage usage;
  Action execute;
};

// The result lasts as long as the process. Throws a Fault for what is not valid or not modelled.
const Instruction& decode(const Encoding& encoding);

class Opcodes {
 public:
  // A binder checks the instruction and says which registers it uses. Its action may refer to the instruction.
  using Binder = std::function<Action(Instruction&)>;

  // A name with a dot in it is a mnemonic with its function. One that ends with the dot takes any function.
  void add(std::string_view name, Binder binder) { binders_.emplace(name, std::move(binder)); }
  Action bind(Instruction& instruction) const;

 private:
  std::unordered_map<std::string, Binder> binders_;
};

void addMoves(Opcodes& table);
void addArithmetic(Opcodes& table);
void addBitOperations(Opcodes& table);
void addMath(Opcodes& table);
void addMatrixProducts(Opcodes& table);
void addBranches(Opcodes& table);
void addSynchronisation(Opcodes& table);
void addLoadsAndStores(Opcodes& table);
void addBlockMessages(Opcodes& table);

}  // namespace xe
