// The passes that belong to no folder below. pipeline.cpp lists all passes in their order.
//
// Every pass takes and leaves SSA form with sorted blocks, and assumes only what PTX promises.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Folds constants and branches, removes dead code, and merges straight runs of blocks.
void simplify(Function& function);

// Folds what comes to the same number in every thread of the block, such as the trip count of a strided loop.
void foldThreadInvariants(Function& function);

// Moves each asynchronous store as far towards its AwaitCopies as Tuning::copyBytesInFlight allows, and makes it a
// plain one there.
void delayAsyncStores(Function& function, const abi::Target& target);

// Scalar replacement of aggregates: turns each slot whose accesses are all at known offsets into values.
void scalarizeSlots(Function& function);

// Gives each generic access its address space: by inference, or else by a test of the address at run time.
void resolveGenericAddresses(Function& function);

// For a kernel with more shared memory than the device: tests each access to it against Function::sharedOverflowStart,
// and sends one from there on to the block's part of a buffer in global memory.
void overflowSharedMemory(Function& function);

// Gives each loop a single entry, by routing its entries through a hub (hubs.h).
void makeReducible(Function& function);

// Gives each endless loop an exit that is never taken. Post-dominators need one, and Intel's CPU runtime 2026.2 does
// not vectorise a kernel without.
void addLoopExits(Function& function);

// Splits each local access of 32 bits or more into accesses of i32. Intel's compilers keep an array in registers,
// or interleave the lanes' copies of it, only if it is used as the one type.
void accessLocalsInWords(Function& function);

// Places slots, dynamic shared memory and hidden arguments, and sets Function::layout. A Hidden becomes a load of a
// parameter.
void layOutMemory(Function& function, const abi::Target& target);

// Where a phi is divergent only because lanes come by different edges, makes its operands visibly divergent: see
// Bugs::missesSyncDependences.
void markDivergentPhis(Function& function);

}  // namespace ferry::ir::passes
