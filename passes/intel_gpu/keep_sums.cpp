#include <algorithm>

#include "passes/intel_gpu/passes.h"
#include "passes/intel_gpu/pressure.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {

void keepSums(Function& function, const abi::Target& target) {
  const Pressure pressure(function, target);
  auto isDivergent = [&](Value value) { return pressure.isDivergent(value); };
  std::vector<bool> isFarAddend(function.instructionCount());
  for (Value sum : function.instructions()) {
    if (sum->op != Op::Add || sum->type != kI32) continue;
    for (Value addend : sum->operands) {
      if (addend->op == Op::Add && pressure.isFar(addend, sum) && std::ranges::all_of(addend->operands, isDivergent))
        isFarAddend[addend->id] = true;
    }
  }
  // Only if the kernel spills with both terms live, and fits with just their sum.
  if (pressure.fits([&](Value value) { return isFarAddend[value->id] ? 2 : 1; })) return;
  if (!pressure.fits([](Value) { return 1; })) return;
  rewrite(function, [&](Builder& builder, Value value) {
    return isFarAddend[value->id] ? builder.disguise(builder.append(*value)) : nullptr;
  });
}

}  // namespace ferry::ir::passes
