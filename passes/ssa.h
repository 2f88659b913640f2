// Between SSA form and variable form. In variable form there are no phis and values travel between blocks through Read
// and Write, so a pass can rewire the control flow freely: it demotes, rewires, and promotes again.
#pragma once

#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// Sorts the blocks, and turns all variables into values and phis, as LLVM's mem2reg does. Phis that are there already
// stay.
void promoteVariables(Function& function);

// Turns phis, and the values that leave any block but the entry, into variables, as LLVM's reg2mem does.
void demoteValues(Function& function);

// Moves the instructions from `index` on to a new block, which the old one jumps to. SSA form stays valid.
Block* splitBlock(Function& function, Block& block, size_t index);

// Puts a block on each edge from a block with several successors to one with several predecessors.
void splitCriticalEdges(Function& function);

// A deferred replace-all-uses. The IR keeps no lists of uses, so a pass gathers these and applies them as it goes.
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
