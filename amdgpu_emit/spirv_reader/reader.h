// Linked SPIR-V to LLVM IR, one instruction at a time. It covers what spirv_emit and devicelib produce, and expects a
// valid module. A type, decoration or operand that it does not know is an error, never ignored.
#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>
#include <optional>
#include <span>

namespace ferry::amdgpu {

// The target's address space for each storage class.
struct AddressSpaces {
  unsigned function, crossWorkgroup, uniformConstant, workgroup;
};

struct ExecutionModes {
  std::optional<uint32_t> exactThreads, maxThreads;
  bool flushesF32Subnormals = false;
};

// Fills an empty module that already has its data layout. The entry point gets the spir_kernel calling convention, and
// all other definitions are internal. Throws an Error.
//
// An operation that LLVM has no instruction for becomes a call of an undefined function, a built-in. Its arguments are
// the instruction's operands, with each literal as an i32.
ExecutionModes readSpirv(std::span<const uint32_t> spirv, const AddressSpaces& spaces, llvm::Module& module);

// Such as "AtomicIAdd" for OpAtomicIAdd, "ocl_fma" for OpenCL.std's fma, or "BuiltInWorkgroupId" for one component of
// that variable. Empty if the function is not a built-in.
llvm::StringRef builtInName(const llvm::Function& function);

}  // namespace ferry::amdgpu
