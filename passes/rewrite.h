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

// Calls `build` with a builder just before the block's terminator, and returns what that does. It must add no block.
template <class Build>
auto beforeEnd(Function& function, Block* block, Build build) {
  struct Restorer {
    Block* block;
    Value terminator;
    ~Restorer() { block->instructions.push_back(terminator); }
  } restorer{block, block->terminator()};
  block->instructions.pop_back();
  Builder builder(function, block);
  return build(builder);
}

inline Value erased(Builder& builder) { return builder.function().undefined(kVoid); }

}  // namespace ferry::ir::passes
