#include <utility>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {

void clampLocalLoads(Function& function) {
  rewrite(function, [&](Builder& builder, Value load) -> Value {
    if (load->op != Op::Load || !load->accesses(Space::Local) || load->block == function.entry()) return nullptr;
    Value& address = load->operands[0];
    address = builder.add(address, std::exchange(load->access.offset, 0));
    // A test that the compiler can prove would be folded away, though on such a path its premises are undefined.
    if (!address->isConstant()) address = builder.disguise(address);
    address = builder.select(builder.ult(address, function.layout.localBytes), address, 0);
    return nullptr;
  });
}

}  // namespace ferry::ir::passes
