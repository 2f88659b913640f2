// Linked SPIR-V to an AMDGPU code object with waves of 32, through LLVM and lld.
// Those libraries keep global state and abort on what they do not expect: call this from one thread, and only in a
// process that may die.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "abi/kernel.h"
#include "abi/target.h"

namespace ferry::amdgpu {

struct Options {
  // Replaces the optimisation pipeline, in the syntax of `opt -passes`.
  std::string passes;
  // Receives each stage as text, with the end of a file name for it: "input.ll", "optimised.ll" and "s".
  std::function<void(std::string_view suffix, std::string_view text)> dump;
};

// The gfx names that `emit` accepts.
std::span<const std::string_view> architectures();

// The bytes of an ELF code object with one kernel, abi::kEntryPoint. Throws an Error.
std::string emit(std::span<const uint32_t> spirv, const abi::Target& target, const abi::KernelLayout& layout,
                 const Options& options = {});

// The two halves of `emit`, for a code object of several kernels.
std::string emitRelocatable(std::span<const uint32_t> spirv, const abi::Target& target, const abi::KernelLayout& layout,
                            std::string_view kernelName, const Options& options = {});
std::string linkCodeObject(std::span<const std::string> relocatables);

}  // namespace ferry::amdgpu
