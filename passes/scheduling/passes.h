// The passes that give a kernel PTX's independent thread scheduling on a device that runs each warp in lock step.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Leaves only the barriers, warp collectives and spin loops whose behaviour SPIR-V defines. Most kernels need nothing
// (convergence.h); some get predication (early_exits.h); the rest get the resume loop (resume_loop.h).
void lowerSynchronisation(Function& function, const abi::Target& target);

}  // namespace ferry::ir::passes
