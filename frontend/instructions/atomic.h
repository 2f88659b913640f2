#pragma once

#include "frontend/instructions/lowering.h"

namespace ferry::frontend {

// Applies the operation that the modifiers name, such as .add, to one value of the instruction's type. Returns the old.
ir::Value applyAtomically(Lowering& in, const Place& place, ir::Value value);

}  // namespace ferry::frontend
