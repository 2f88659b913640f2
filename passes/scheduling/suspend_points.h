#pragma once

#include <span>
#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

// Where the resume loop suspends threads. Each cut costs a trip round that loop and a phi operand for every live value.
struct SuspendPoints {
  struct BackEdge {
    Block *from, *header;
    bool spins;  // Else it is cut only so that no thread resumes in the middle of a loop.
  };

  std::vector<bool> instructions;  // By id: every barrier, and some warp collectives.
  std::vector<BackEdge> backEdges;
};

// A collective needs a cut only where a warp may be *scattered*: from a cut that only some of its lanes take, up to
// the next at which all of them must meet.
SuspendPoints chooseSuspendPoints(const ControlFlow& control, const Uniformity& uniformity,
                                  std::span<const uint32_t> spinLoops);

}  // namespace ferry::ir::passes
