// The cheap lowering of a bounds check before a barrier, for a device whose barriers wait for threads that have
// returned. The technique is predication.
//
// A thread that would return becomes *inactive* instead, like a helper lane of a fragment shader. It follows the
// block's uniform branches and attends its barriers, and skips all else. At each early exit the block votes, and
// returns as one if no thread is active: so whatever an inactive thread loads to decide a branch, an active one loads
// too.
#pragma once

#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

// The blocks where some threads may take an early exit while others go on to a barrier.
std::vector<uint32_t> findExitsBeforeBarriers(const ControlFlow& control, const Uniformity& uniformity);

// For a function with no divergent barrier, and no spin loop: the barriers that this adds would hold up the thread that
// such a loop waits for. Does nothing, and returns false, unless each of those exits is a plain return from a uniform
// block.
bool predicateEarlyExits(Function& function, const ControlFlow& control, const Uniformity& uniformity);

}  // namespace ferry::ir::passes
