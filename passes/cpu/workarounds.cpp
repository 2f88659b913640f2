// The passes that work around abi::Target::Bugs.
#include <utility>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {

void clampLocalLoads(Function& function) {
  rewrite(function, [&](Builder& builder, Value load) -> Value {
    if (load->op != Op::Load || !load->accesses(Space::Local) || load->block == function.entry()) return nullptr;
    Value& address = load->operands[0];
    address = builder.add(address, std::exchange(load->access.offset, 0));
    address = builder.select(builder.ult(address, function.layout.localBytes), address, 0);
    return nullptr;
  });
}

// The faulty pass looks only at the entry block's branch, and this makes that one that leads to no exit.
void hideEarlyExits(Function& function) {
  if (function.blocks.size() == 1) return;
  Value first = function.entry()->instructions.front();
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction == first) builder.codeMotionBarrier();
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
