// Passes for Intel's GPUs (abi::Target::isIntelGpu), in their order.
//
// At a width of 32 a thread has a quarter or an eighth of the registers that nvcc counts on, and an access has no
// field for an offset.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Lets a barrier order shared memory alone, unless it is needed between accesses to global memory. Sets Access::space.
void narrowBarrierFences(Function& function);

// Moves each pointer that a loop steps to the lowest address that an iteration uses, which then needs no addition.
// nvcc leaves it in the middle.
void rebaseLoopPointers(Function& function);

// Shortens the lives of values wherever more would be live than a thread has registers for. What follows from the
// thread's index is worked out again near each use.
void rematerialiseIndices(Function& function, const abi::Target& target);
void keepSums(Function& function, const abi::Target& target);

}  // namespace ferry::ir::passes
