// The stages of amdgpu::emit, in their order. Each throws an Error.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <span>
#include <string>

#include "abi/kernel.h"
#include "amdgpu_emit/spirv_reader/reader.h"

namespace ferry::amdgpu {

// Reads the SPIR-V into an empty module, with the machine's address spaces, calling convention and kernel arguments.
ExecutionModes readForMachine(llvm::Module& module, std::span<const uint32_t> spirv, const llvm::TargetMachine& machine,
                              const abi::KernelLayout& layout);

// Replaces the calls of built-ins with instructions and intrinsics.
void lowerBuiltIns(llvm::Module& module);

// Replaces devicelib's helpers with those of replacements/ that the machine can run.
void replaceHelpers(llvm::Module& module, const llvm::TargetMachine& machine);

// Replaces each loop's unrolling hint with one that forbids only runtime unrolling. Full unrolling lets SROA promote
// the array of sinf's slow path and the operands of matrix helpers, while nvcc's remainder loops stay rolled.
void relaxLoopHints(llvm::Module& module);

// Rewrites dynamically indexed accesses to small local arrays as selects, so that SROA can promote the frame.
void fixFrameAddresses(llvm::Module& module);

// Sets linkage, the work-group size and the denormal mode, and marks the preloaded registers that go unused.
void setAttributes(llvm::Module& module, const ExecutionModes& modes);

// `passes` is empty for Ferry's own pipeline.
void optimise(llvm::Module& module, llvm::TargetMachine& machine, const std::string& passes);

// Replaces each ds_bpermute whose source lanes are constant with DPP, permlane or readlane, where one of those fits.
void useDirectShuffles(llvm::Module& module);

// LLVM 22 selects `0 - x` as the source modifier `-x` of its user, which gives -0 for x = +0. This hides it from that.
void keepSignedZeros(llvm::Module& module);

// LLVM 22's MachineSink moves a load below a barrier or a fence, to a later block that uses it (llvm-project issue
// 181708). This keeps it from that.
void keepLoadsAboveFences(llvm::Module& module);

// LLVM 22 drops the s_cbranch_execz around a short block, which then runs with no lane active. But WMMA ignores EXEC,
// and would add to the sums of a warp that skips it. This keeps that branch.
void keepBranchesAroundWmma(llvm::Module& module);

// For each i32 that leaves its block, LLVM 22's instruction selection searches all i32 values that follow from it
// (hasCFUser). Where phis join many of those, that takes quadratic time. This gives such phis another type.
void breakPhiWebs(llvm::Module& module);

}  // namespace ferry::amdgpu
