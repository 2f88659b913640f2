#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {

// The faulty pass looks only at the entry block's branch. So the kernel starts with a dummy branch, neither arm of
// which exits.
void hideEarlyExits(Function& function) {
  if (function.blocks.size() == 1) return;
  Value first = function.entry()->instructions.front();
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction == first) builder.codeMotionBarrier();
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
