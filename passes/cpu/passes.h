// Passes for a device whose lanes are those of a processor's vectors (abi::Target::vectorisesLanes), in their order.
//
// Its compiler makes one access of 32 only where it can tell that the addresses are consecutive. Otherwise it gathers,
// which costs about ten times as much.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Turns a branch around a few instructions into selects. A mask that crosses blocks is packed and unpacked each time.
void convertIfs(Function& function);

// Makes a warp skip a slow path that none of its lanes takes, such as the reduction of huge angles in NVIDIA's sine.
// The compiler does so for a loop, but runs the code around the loop with all lanes off. So the path becomes a loop
// that never repeats.
void guardSlowPaths(Function& function);

// Has the block launched as rows of a warp each, so that the compiler knows a thread's lane from its warp. A kernel
// that cannot tell may get narrower sub-groups, and shorter rows. Sets Function::rowLength and subGroupSize.
void launchInRows(Function& function);

// Takes the part of each address that grows with the lane out of it, into Access::stride.
void extractStrides(Function& function);

// Gives what a bounds check guards a copy, which needs no masks, for the rows whose threads all take the same way
// through it. That is nearly all of them, in a strided loop too.
void versionBoundsChecks(Function& function);

// nvcc unrolls a loop by running the odd iterations first. Lanes may differ in how many those are, so the compiler
// loses track of their addresses in the main loop. This runs both loops once for each number of odd iterations, with
// the lanes that have that number. In a strided loop that is nearly always the whole warp.
void groupLanesByRemainder(Function& function);

// Writes out integer division, minimum and maximum. The compiler would make calls of them, and it takes what a call
// gives to differ from lane to lane.
void avoidLibraryCalls(Function& function, const abi::Target& target);

// Turns a vector's load or store into those of integers, up to the 64 bits that a processor gathers. The compiler would
// branch for each element of each lane. A wider one stays whole if all lanes' vectors are one run of memory.
void splitVectorAccesses(Function& function);

// Cuts long blocks into pieces. With 32 lanes to a processor's vectors they become tens of thousands of instructions,
// and LLVM's back end takes time that grows with the square of that.
void splitLongBlocks(Function& function);

}  // namespace ferry::ir::passes
