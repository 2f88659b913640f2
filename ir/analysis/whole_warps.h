#pragma once

#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir {

// By block, whether all 32 lanes of a warp run it together whenever any does. The function is in lock step, and has no
// critical edge.
//
// This adds to Uniformity::hasWholeWarps what follows from PTX's demand that a matrix instruction has the whole warp.
// So it finds much even where the block's shape is unknown, or where a branch only seems divergent.
std::vector<bool> findWholeWarps(const ControlFlow& control, const Uniformity& uniformity);

}  // namespace ferry::ir
