// Passes for Intel's GPUs, as IGC 1.0.12504 (ocloc 22.43) and 2.40 compile for them.
//
// At a sub-group size of 32 a thread has a quarter or an eighth of the registers that nvcc counts on, and an access has
// no field for an offset.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Lets a barrier order shared memory alone, unless it is the last between two accesses to global memory that may
// conflict. Sets Access::space.
void narrowBarrierFences(Function& function);

// Moves each pointer that a loop steps to the lowest address that an iteration uses, which then needs no addition.
// nvcc leaves it in the middle.
void rebaseLoopPointers(Function& function);

// Rematerialises addresses from the thread's index near their uses, when they would otherwise spill. nvcc keeps them
// from one end of the kernel to the other.
void rematerialiseIndices(Function& function, const abi::Target& target);

// The compiler fuses `a + b` and a later `+ c` into one add3, however far apart, and so keeps both a and b live. This
// hides the first sum behind an optimisation barrier, when that keeps the kernel from spilling.
void keepSums(Function& function, const abi::Target& target);

// For Bugs::negatesForZeroMinus: hides each minuend that is +0, or that may be.
void hideZeroMinuends(Function& function);

// For Bugs::roundsToPositiveZero: gives each f64 that is rounded to an integer its sign again.
void restoreSignsOfRoundings(Function& function);

// For Bugs::sinksNarrowShuffles and overwritesShuffledValues: gives a shuffle an opaque copy of a value that has only
// 16 bits, or that it broadcasts.
void hideShuffledValues(Function& function, const abi::Target& target);

// For Bugs::poisonsLoopFlags: a loop carries each Bool as an i32.
void widenLoopFlags(Function& function);

}  // namespace ferry::ir::passes
