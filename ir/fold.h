// Constant evaluation and algebraic identities.
#pragma once

#include <optional>
#include <span>

#include "ir/function.h"

namespace ferry::ir {

// The result of an integer operation on these operand bits; nothing if it is another kind, or undefined.
std::optional<uint64_t> evaluate(const Instruction& instruction, std::span<const uint64_t> operands);

// An existing value that equals the instruction, or else null. It may simplify the instruction in place.
Value fold(Function& function, Instruction& instruction);

// A bound on an integer as unsigned, from the few operations nearest to it.
uint64_t upperBound(const Function& function, Value value);

}  // namespace ferry::ir
