#include <algorithm>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/rewrite.h"
#include "passes/split_access.h"

namespace ferry::ir::passes {

void splitVectorAccesses(Function& function) {
  auto isOfVector = [](Value instruction) { return splittableType(instruction).isVector(); };
  if (std::ranges::none_of(function.instructions(), isOfVector)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (!isOfVector(instruction)) return nullptr;
    const Type type = splittableType(instruction);
    const bool isOneRun = instruction->access.stride == static_cast<int>(type.bytes()) &&
                          uniformity.ofBlock(instruction->block->id) != Divergence::PerLane;
    if (isOneRun && type.bits() > kI64.bits()) return nullptr;
    return splitAccess(builder, *instruction, integerOfBits(std::min(type.bits(), kI64.bits())));
  });
}

}  // namespace ferry::ir::passes
