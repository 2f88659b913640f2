// Finds the barriers and warp collectives that PTX allows and SPIR-V does not.
//
// A device runs a warp in lock step. Lanes that diverge reconverge at the first block that they share, and lanes that
// leave a loop wait for the rest. SPIR-V then wants all threads at the same barrier, and a collective sees only the
// lanes that run it together. PTX lets threads meet from different places.
#pragma once

#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

bool isWarpCollective(const Instruction& instruction);
// Lanes at two collectives of one kind meet, if their masks are equal.
bool areOfOneKind(const Instruction& a, const Instruction& b);

// Whether there is a barrier that the threads that have not exited may disagree on reaching, beyond what is tolerated.
bool hasDivergentBarrier(const ControlFlow& control, const Uniformity& uniformity, Divergence tolerated);

// Whether there is a warp collective whose mask may name lanes that are waiting at another one.
bool hasDivergentCollective(const ControlFlow& control, const Uniformity& uniformity);

// Whether lanes that lock step holds up while others spin in the loop may have work to do that those wait for. They
// have none if all that they can do next is to wait at a barrier, as when one thread takes a lock for its block.
bool mayStarveItsWarp(const ControlFlow& control, const Uniformity& uniformity, uint32_t spinLoop);

}  // namespace ferry::ir::passes
