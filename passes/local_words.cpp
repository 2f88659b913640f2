#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/split_access.h"

namespace ferry::ir::passes {

void accessLocalsInWords(Function& function) {
  rewrite(function, [](Builder& builder, Value instruction) -> Value {
    const Type type = splittableType(instruction);
    const bool applies = instruction->accesses(Space::Local) && type != kI32 && type.bits() >= kI32.bits();
    return applies ? splitAccess(builder, *instruction, kI32) : nullptr;
  });
}

}  // namespace ferry::ir::passes
