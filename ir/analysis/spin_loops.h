#pragma once

#include <vector>

#include "ir/analysis/control_flow.h"

namespace ferry::ir {

// The headers of the loops that may wait for another thread, as a lock or a poll of a flag does, or for the timer.
// A loop that passes a barrier in every iteration is not one, since it lets the rest of its block run.
std::vector<uint32_t> findSpinLoops(const ControlFlow& control);

}  // namespace ferry::ir
