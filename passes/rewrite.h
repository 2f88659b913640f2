// The loop that most passes are made of.
#pragma once

#include <functional>

#include "ir/builder.h"

namespace ferry::ir::passes {

// Visits each instruction in the order of the blocks, with a builder just before it. The operands have been replaced
// already, but for a phi's. The visitor may change the instruction in place. It returns the value that replaces it,
// null to keep it, or erased() to drop one that nothing uses.
//
// The visitor may build control flow and use variables, except at a phi: the result is in SSA form again.
using Rewriter = std::function<Value(Builder& builder, Value instruction)>;
void rewrite(Function& function, const Rewriter& visit);

// Appends to a block that has been ended.
template <class Build>
Value beforeEnd(Function& function, Block* block, Build build) {
  Value terminator = block->terminator();
  block->instructions.pop_back();
  Builder builder(function, block);
  Value result = build(builder);
  block->instructions.push_back(terminator);
  return result;
}

inline Value erased(Builder& builder) { return builder.function().undefined(kVoid); }

}  // namespace ferry::ir::passes
