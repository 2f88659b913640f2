// Between variable form and SSA form.
#pragma once

#include <span>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// Sorts the blocks, and turns all variables into values and phis. Phis that are there already stay.
void promoteVariables(Function& function);

// Turns phis, and the values that leave any block but the entry, into variables.
void demoteValues(Function& function);

// Moves the instructions from `index` on to a new block, which the old one jumps to. SSA form stays valid.
Block* splitBlock(Function& function, Block& block, size_t index);

// A block from which the caller sends each thread on its way.
struct Hub {
  Block* block;
  std::vector<Block*> arrivals;  // Each ends in an exit, or in a jump to a block that only this hub's arrivals lead to.
};

// Makes the arrivals jump to their hub. A variable that any destination needs would then seem live along every way to
// the hub, so each arrival hands over just those that its own does. That is only done for the first `variables` of the
// function. If a hub's phis would have more than `maxOperands`, they are all kept in local memory instead. Real kernels
// have a few thousand.
void routeThroughHubs(Function& function, std::span<const Hub> hubs, size_t variables, size_t maxOperands = 1 << 16);

// Values that stand for others. The IR keeps no lists of uses: a pass gathers these, and applies them as it goes.
class Replacements {
 public:
  explicit Replacements(const Function& function) : count_(function.instructionCount()) {}

  // Most passes replace nothing in most kernels, and then need not look at any operand.
  bool empty() const { return replacements_.empty(); }

  void add(Value from, Value to) {
    replacements_.resize(count_);
    replacements_[from->id] = to;
  }

  void applyTo(Instruction& instruction) const {
    if (empty()) return;
    for (Value& operand : instruction.operands) {
      while (operand->id < replacements_.size() && replacements_[operand->id]) operand = replacements_[operand->id];
    }
  }

 private:
  uint32_t count_;
  std::vector<Value> replacements_;
};

}  // namespace ferry::ir::passes
