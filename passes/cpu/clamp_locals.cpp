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

}  // namespace ferry::ir::passes
