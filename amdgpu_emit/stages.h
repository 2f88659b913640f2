// The stages of amdgpu::emit, in their order. Each throws an Error.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "abi/kernel.h"

namespace ferry::amdgpu {

// The entry point's execution modes.
struct Modes {
  std::optional<uint32_t> exactThreads;
  uint32_t maxThreads = abi::kMaxThreadsPerBlock;
  bool flushes = false;  // f32 subnormals.
};

Modes readModes(std::span<const uint32_t> spirv);

// A spir64 module, in which what LLVM has no instruction for is a call of a __spirv_* built-in.
std::unique_ptr<llvm::Module> readModule(std::span<const uint32_t> spirv, llvm::LLVMContext& context);

// Replaces the calls of built-ins with instructions and intrinsics.
void lowerBuiltIns(llvm::Module& module);

// Gives the module the machine's address spaces and calling conventions, and the kernel its arguments.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine, const abi::KernelLayout& layout);

// Replaces devicelib's helpers with those of replacements/ that the machine can run.
void replaceHelpers(llvm::Module& module, const llvm::TargetMachine& machine);

bool hasReplacement(const std::string& helper, const llvm::TargetMachine& machine);

// Lets a loop that asks to stay rolled be unrolled after all, but only if its count is known. That frees the array of
// sinf's slow path and the operands of matrix helpers, and leaves alone the loops for nvcc's odd iterations.
void relaxLoopHints(llvm::Module& module);

// Does matrix products with WMMA, if the machine has it.
void useMatrixUnits(llvm::Module& module, llvm::TargetMachine& machine);

// Lets the optimiser keep small local arrays in registers, though their indices vary.
void fixFrameAddresses(llvm::Module& module);

// Tells LLVM the modes, and which of the registers that hardware can set up the kernel needs.
void setAttributes(llvm::Module& module, const Modes& modes);

// `passes` is empty for Ferry's own pipeline.
void optimise(llvm::Module& module, llvm::TargetMachine& machine, const std::string& passes);

// Does shuffles whose lanes are fixed with DPP and its kin.
void useDirectShuffles(llvm::Module& module);

}  // namespace ferry::amdgpu
