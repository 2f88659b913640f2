// IR to SPIR-V 1.3 for the Kernel execution model, with the entry point that abi/kernel.h describes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::spirv {

using Words = std::vector<uint32_t>;

// The function must be at ir::Stage::LaidOut. The helpers that the kernel calls are imports.
Words emit(const ir::Function& function, const abi::Target& target);

// Defines the imports from devicelib, and keeps only what is used. Helpers keep their names.
Words link(Words module, const abi::Target& target = {});

// Throws an Error with the validator's message.
void validate(const Words& module);

std::string disassemble(const Words& module);

// The last step for a target that has cache controls. SPIRV-Tools cannot read the result: see cache_controls.h.
Words addCacheControls(const Words& module);

}  // namespace ferry::spirv
