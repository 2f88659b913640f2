// Control-flow hubs: one block that many edges are routed through, and that sends each thread on to where its edge led.
#pragma once

#include <span>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

struct Hub {
  Block* block;                  // The caller builds the switch that leads on from it.
  std::vector<Block*> arrivals;  // Each ends in an exit, or in a jump to a block that only this hub's arrivals lead to.
};

// In variable form. Makes the arrivals jump to their hub.
//
// A variable that any destination needs would then seem live along every path to the hub. So each arrival hands over
// just those that its own destination needs. That is done for the first `variables` of the function; later ones are the
// caller's own. If a hub's phis would have more than `maxOperands`, the variables are spilled to local memory instead.
// Real kernels have a few thousand.
void routeThroughHubs(Function& function, std::span<const Hub> hubs, size_t variables, size_t maxOperands = 1 << 16);

}  // namespace ferry::ir::passes
