#pragma once

#include "ir/builder.h"

namespace ferry::ir::passes {

// The type that a weak load or store accesses. For any other instruction it is void.
Type splittableType(const Instruction* instruction);

// Builds such an access as several of the integer type `part`. Returns what replaces it, for rewrite().
Value splitAccess(Builder& builder, const Instruction& instruction, Type part);

}  // namespace ferry::ir::passes
