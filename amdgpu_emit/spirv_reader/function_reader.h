// Reads the body of a function.
#pragma once

#include "amdgpu_emit/spirv_reader/module_reader.h"

namespace ferry::amdgpu {

// `function` runs from OpFunction to OpFunctionEnd, and `module` has declared it.
void readBody(ModuleReader& module, std::span<const Instruction> function);

}  // namespace ferry::amdgpu
