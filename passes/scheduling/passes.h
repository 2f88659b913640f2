// The passes that give a kernel PTX's independent thread scheduling on a device that runs each warp in lock step.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Leaves only the barriers, warp collectives and spin loops whose behaviour SPIR-V defines. Most kernels need nothing
// (convergence.h); some get merged barriers (merge_barriers.h) or predication (early_exits.h); the rest get the resume
// loop (resume_loop.h).
void lowerSynchronisation(Function& function, const abi::Target& target);

// Makes a shuffle give 0 from a lane that does not run it: one that is elsewhere, has exited, or is beyond the block.
// PTX leaves that value undefined, but NVIDIA's GPUs give 0, and reductions count on it.
void zeroAbsentLanes(Function& function);

}  // namespace ferry::ir::passes
