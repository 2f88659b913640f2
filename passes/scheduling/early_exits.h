// The cheap form of a bounds check before a barrier, for a device whose barriers wait for threads that have returned.
//
// A thread that would return becomes a *bystander* instead. It follows the block's uniform branches and attends its
// barriers, and skips all else. Where threads leave, the block votes, and returns as one if none remains: so whatever
// a bystander loads to decide a branch, some other thread loads too.
#pragma once

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

// For a function whose barriers are uniform but for its parting edges. Does nothing, and returns false, unless each
// edge that matters is a plain return from a uniform block.
bool predicateEarlyExits(Function& function, const ControlFlow& control, const Uniformity& uniformity);

}  // namespace ferry::ir::passes
