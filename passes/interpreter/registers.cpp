#include "passes/interpreter/registers.h"

#include <algorithm>
#include <set>

#include "ir/analysis/liveness.h"

namespace ferry::ir::passes {
namespace {

// First fit.
void allocateVariables(const Function& function, RegisterAllocation& registers) {
  Liveness liveness(function);
  std::vector<std::vector<uint32_t>> usedIn(function.blocks.size());
  for (uint32_t index = 0; index < function.variables.size(); ++index) {
    liveness.focusOn(Variable(index));
    std::vector<uint32_t> blocks = liveness.liveBlocks();
    std::ranges::copy(liveness.writers(Variable(index)), std::back_inserter(blocks));

    const uint32_t width = function.variables[index].elements;
    std::vector<bool> isTaken(registers.count + width);
    for (uint32_t block : blocks) {
      for (uint32_t used : usedIn[block]) isTaken[used] = true;
    }
    const uint32_t first =
        std::search_n(isTaken.begin() + kScratchRegisters, isTaken.end(), width, false) - isTaken.begin();
    for (uint32_t block : blocks) {
      for (uint32_t element = 0; element < width; ++element) usedIn[block].push_back(first + element);
    }
    registers.ofVariables.push_back(first);
    registers.count = std::max(registers.count, first + width);
  }
}

// Returns the first register that the block leaves free.
uint32_t allocateValues(const Block& block, uint32_t firstFree, RegisterAllocation& registers) {
  std::set<uint64_t> writtenLater;
  Value next = nullptr;
  for (Value value : block.instructions | std::views::reverse) {
    uint32_t& home = registers.ofValues[value->id];
    if (value->op == Op::Write) {
      writtenLater.insert(value->immediate);
    } else if (value->op == Op::Read && !writtenLater.contains(value->immediate)) {
      home = registers.ofVariables[value->immediate];
    } else if (next && next->op == Op::Write && next->operands[0] == value) {
      home = registers.ofVariables[next->immediate];
    } else if (value->type != kVoid) {
      home = firstFree;
      firstFree += value->type.elements;
    }
    next = value;
  }
  return firstFree;
}

}  // namespace

RegisterAllocation allocateRegisters(const Function& function) {
  RegisterAllocation registers{.ofValues = std::vector<uint32_t>(function.instructionCount())};
  allocateVariables(function, registers);
  const uint32_t firstTemporary = registers.count;
  for (const auto& block : function.blocks | std::views::drop(1))
    registers.count = std::max(registers.count, allocateValues(*block, firstTemporary, registers));
  return registers;
}

}  // namespace ferry::ir::passes
