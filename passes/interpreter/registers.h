// Register allocation for the bytecode.
#pragma once

#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// The first registers belong to no value. An instruction with no result writes to them, and an undefined operand reads
// them, so there are as many as the longest vector has elements.
inline constexpr uint32_t kScratchRegisters = 16;

// The first register of each.
struct RegisterAllocation {
  std::vector<uint32_t> ofVariables;
  std::vector<uint32_t> ofValues;  // By id, for the instructions outside the entry.
  uint32_t count = kScratchRegisters;
};

// In the form that demoteValues leaves, where a block writes a variable at most once. Variables share a register if no
// block needs both. Where it can, a value takes the register of the variable that it is read from or written to.
RegisterAllocation allocateRegisters(const Function& function);

}  // namespace ferry::ir::passes
