// Checks statements against the instruction table, without translating them. Each of these throws a Fault.
#pragma once

#include <span>

#include "frontend/instructions/forms.h"

namespace ferry::frontend {

const Match& checkStatement(const ptx::Statement& statement, ptx::Dialect dialect);

// A scalar that is read or written as `type`, in a register that may be wider.
void checkScalar(const ptx::Operand& operand, const ptx::Type& type, bool isDestination);

// The scalars of a vector, or of the first of a pair; a scalar is its own.
std::span<const ptx::Operand> scalarsOf(const ptx::Operand& operand);

}  // namespace ferry::frontend
