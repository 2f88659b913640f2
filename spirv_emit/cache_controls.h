// SPV_INTEL_cache_controls, for accesses that must pass the caches which their scope does not share.
//
// SPIRV-Tools 2024.3 cannot parse the extension's operands, so it could neither link nor validate such a module. Until
// those are done, a pointer has a stand-in: a MaxByteOffset decoration, which Ferry has no other use for.
#pragma once

#include "spirv_emit/module_builder.h"

namespace ferry::spirv {

// For the one load or store that uses the pointer. The scope is wider than a block.
void markUncached(ModuleBuilder& module, Id pointer, bool isStore, ir::Scope scope);

}  // namespace ferry::spirv
