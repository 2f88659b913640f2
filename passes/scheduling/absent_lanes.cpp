#include "ir/analysis/uniformity.h"
#include "passes/rewrite.h"
#include "passes/scheduling/passes.h"

namespace ferry::ir::passes {

void zeroAbsentLanes(Function& function) {
  if (!function.contains(Op::Shuffle)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  Value active = nullptr;  // It is the same throughout a block.
  rewrite(function, [&](Builder& builder, Value shuffle) -> Value {
    if (shuffle->op != Op::Shuffle || uniformity.hasWholeWarps(shuffle->block->id)) return nullptr;
    if (!active || active->block != shuffle->block) active = builder.activeMask();
    Value isPresent = builder.isBitSet(active, shuffle->operands[2]);
    return builder.select(isPresent, builder.append(*shuffle), 0);
  });
}

}  // namespace ferry::ir::passes
