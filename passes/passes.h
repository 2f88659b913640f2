// The passes, in the order in which frontend.cpp runs them. Each takes and leaves SSA form, with sorted blocks.
#pragma once

#include "abi/kernel.h"
#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Folds constants and branches, joins straight runs of blocks, and removes what has no effect.
void simplify(Function& function);

// Folds what comes to the same number in every thread of the block, such as the trip count of a strided loop.
void foldThreadInvariants(Function& function);

// Turns the slots whose every access is at a known offset into values.
void scalarizeSlots(Function& function);

// Gives each generic access its address space: by inference, or else by a test of the address's window.
void resolveGenericAddresses(Function& function);

// Gives each loop a single entry.
void makeReducible(Function& function);

// Gives each loop a way out, if only one that is never taken: Intel's CPU compiler cannot vectorise it otherwise.
void addLoopExits(Function& function);

// Turns each access to local memory of a word or more into those of i32. Intel's compilers keep an array in registers,
// or interleave the lanes' copies of it, only if it is used as the one type.
void accessLocalsInWords(Function& function);

// Places slots, dynamic shared memory and hidden arguments. Afterwards a Hidden is a load of a parameter.
void layOutMemory(Function& function, const abi::Target& target);

}  // namespace ferry::ir::passes
