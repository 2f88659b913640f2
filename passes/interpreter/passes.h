// The fallback for a kernel whose control flow no back end can compile in reasonable time.
//
// A kernel that links a threading library, as OpenMP's do, has barriers inside functions that many places call. Those
// calls and returns make one irreducible loop of a thousand blocks, and LLVM's structuriser and Intel's vectoriser take
// minutes over it. Nearly all of it runs once or never. So it becomes bytecode (bytecode.h), and the kernel becomes an
// interpreter (dispatch.h) with one case for each kind of instruction that it had. Loops that only compute, where
// a kernel spends its time, stay native code: each is one more instruction of the bytecode.
#pragma once

#include "ir/function.h"

namespace ferry::ir::passes {

// Interprets the kernel if it has a large irreducible loop with a barrier in it, and if it fits the bytecode's limits.
void interpretIfTangled(Function& function);

}  // namespace ferry::ir::passes
