#pragma once

#include <span>
#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

// Where the resume loop suspends threads. Each point costs a trip round that loop, and a phi operand for every live
// value, so there are as few as may be.
struct SuspendPoints {
  struct BackEdge {
    Block *from, *header;
    bool spins;  // Otherwise it is a point only so that no thread resumes in the middle of a loop.
  };

  std::vector<bool> instructions;  // By id: every barrier, and some warp collectives.
  std::vector<BackEdge> backEdges;
};

// A collective is a point only where lock step may have failed to reconverge a warp: from a point that only some of its
// lanes reach, up to the next at which all of them must meet.
SuspendPoints chooseSuspendPoints(const ControlFlow& control, const Uniformity& uniformity,
                                  std::span<const uint32_t> spinLoops);

}  // namespace ferry::ir::passes
