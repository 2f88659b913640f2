// Finds what PTX allows and SPIR-V does not.
//
// A device runs a warp in lock step. Lanes that branch apart meet again at the first block that they share, and lanes
// that leave a loop wait for the rest. That is enough for nearly all kernels, but not for these three things.
#pragma once

#include <vector>

#include "ir/analysis/uniformity.h"

namespace ferry::ir::passes {

bool isWarpCollective(const Instruction& instruction);
// Lanes at two collectives of one kind meet, if their masks are equal.
bool areOfOneKind(const Instruction& a, const Instruction& b);

// A barrier that the threads that remain are not sure to reach together.
bool hasDivergentBarrier(const ControlFlow& control, const Uniformity& uniformity);

// The blocks that hold or can reach a barrier.
std::vector<bool> blocksBeforeBarriers(const ControlFlow& control);
// The blocks where some threads may part from others that go on to a barrier.
std::vector<uint32_t> findEarlyExits(const ControlFlow& control, const Uniformity& uniformity);

// A warp collective whose mask may name lanes that are waiting at another.
bool hasDivergentCollective(const ControlFlow& control, const Uniformity& uniformity);

// The loops that may wait for another thread, and keep that thread from running.
std::vector<uint32_t> findSpinLoops(const ControlFlow& control);
// Whether such a loop can keep only other warps waiting.
bool spinsAsOneWarp(uint32_t loop, const Uniformity& uniformity);

}  // namespace ferry::ir::passes
