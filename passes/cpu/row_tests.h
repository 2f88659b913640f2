// Tests of what holds for a whole row of threads (Function::rowLength), from its two ends.
//
// They work on the `base + stride * x` that extractStrides leaves, and do not involve x. Each is true only if what it
// tests holds for every x. The threads of a row agree on it if they agree on the bases.
#pragma once

#include "ir/builder.h"

namespace ferry::ir::passes {

// The base of a value that grows or falls by one with each step along the row; otherwise null.
Value firstInRow(Function& function, Value value);

// Whether the condition has this outcome throughout the row. Null unless it compares such a value.
Value alwaysInRow(Builder& builder, Value condition, bool outcome);

// Whether it is a UDiv or LShr whose divisor is likely to be a warp or more, so that neighbours mostly agree on it.
bool dividesByWarps(Value value);

// Whether such a quotient is the same throughout the row. Its dividend must have a firstInRow.
Value sameInRow(Builder& builder, const Instruction& quotient);

}  // namespace ferry::ir::passes
