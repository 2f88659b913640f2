// The interpreter:
//
//     for (;;) {
//       for (;;) {
//         fetch the instruction at pc, and its first two operands
//         switch (handler) { ...those that concern this thread alone...; default: leave the inner loop }
//         write the result
//       }
//       switch (handler) { ...barriers, collectives, atomics, volatile accesses and exits... }
//       write the result
//     }
//
// The inner loop never waits for another thread, so the resume loop has to suspend a thread only in the outer one.
// The registers are in local memory.
#pragma once

#include "passes/interpreter/bytecode.h"

namespace ferry::ir::passes {

// In variable form. Only the entry and the native loops remain of the function's blocks.
void buildDispatchLoop(Function& function, const Bytecode& bytecode, const std::vector<NativeLoop>& loops);

}  // namespace ferry::ir::passes
