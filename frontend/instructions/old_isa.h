// What instructions mean in PTX for the first GPUs, sm_10 to sm_13.
#pragma once

#include <string_view>
#include <vector>

#include "frontend/ptx/module.h"

namespace ferry::frontend {

// Adds the modifiers that the dialect implies, which later PTX spells out: .approx, .rn and .ftz.
void addImpliedModifiers(std::string_view mnemonic, std::vector<std::string_view>& modifiers, ptx::Dialect dialect);

}  // namespace ferry::frontend
