// Passes for a device whose lanes are the elements of a processor's vectors (abi::Target::Tuning::vectorisesLanes).
//
// The compiler that they serve is that of Intel's CPU runtime for OpenCL, 2026.2. It vectorises along LocalId.x, and
// runs divergent code under a mask. It makes one vector access of a warp's 32 only where it can tell that the addresses
// are consecutive. Otherwise it gathers, which costs about ten times as much.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// If-conversion: turns a branch around a few instructions into selects. A mask that crosses blocks is packed and
// unpacked each time.
void convertIfs(Function& function);

// Makes a warp skip a slow path that none of its lanes takes, such as the reduction of huge angles in NVIDIA's sine.
// The compiler branches past a loop whose mask is empty, but runs the code around the loop anyway. So the whole path
// becomes a loop that never repeats.
void guardSlowPaths(Function& function);

// Launches the thread block as a two-dimensional work-group, with a warp in each row, so that the compiler can tell a
// thread's lane (LocalId.x) from its warp (LocalId.y). A kernel that does not depend on which threads share a warp may
// get narrower sub-groups, and shorter rows. Sets Function::rowLength and subGroupSize.
void launchInRows(Function& function);

// Moves the part of each address that grows with LocalId.x into Access::stride, which the emitter adds last. The
// compiler would lose sight of it in integer arithmetic.
void extractStrides(Function& function);

// Region versioning: gives what a bounds check guards a copy that needs no masks, for the rows whose threads all take
// the same path through it. That is nearly all of them, in a grid-stride loop too.
void versionBoundsChecks(Function& function);

// nvcc unrolls a loop into a remainder loop and then a main loop. Lanes may differ in the remainder, so the compiler
// loses track of their addresses in the main loop. This runs both loops once for each possible remainder, with the
// lanes that have it. In a grid-stride loop that is nearly always the whole warp.
void groupLanesByRemainder(Function& function);

// Expands integer division, minimum and maximum. The compiler would make calls of them, and it takes the result of any
// call to be divergent.
void avoidLibraryCalls(Function& function, const abi::Target& target);

// Turns a vector's load or store into those of integers, up to the 64 bits that a processor gathers. The compiler would
// branch for each element of each lane. A wider one stays whole if all lanes' vectors are one run of memory.
void splitVectorAccesses(Function& function);

// Splits long blocks. Vectorised for 32 lanes, such a block becomes tens of thousands of machine instructions,
// and LLVM's back end takes time that grows with the square of that.
void splitLongBlocks(Function& function);

// Puts an optimisation barrier on each branch that tests a state machine's state, such as the switch of a hub that made
// a loop reducible: see Bugs::threadsJumpsIntoLoops.
void hideLoopStates(Function& function);

// Keeps each load of local memory within it, even on a path that no thread takes: see Bugs::speculatesLocalLoads.
void clampLocalLoads(Function& function);

// Keeps the compiler from taking any branch for an early exit: see Bugs::dropsEarlyExitThreads.
void hideEarlyExits(Function& function);

}  // namespace ferry::ir::passes
