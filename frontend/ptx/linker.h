#pragma once

#include <vector>

#include "frontend/ptx/module.h"

namespace ferry::frontend::ptx {

// Points each declaration, and each weak definition that lost, at its definition. It may be called again after more
// units are added. A system call gives way to any other definition.
void linkUnits(Module& module, Diagnostics& diagnostics);

// Defines each .extern variable that has a size but no definition, as NVIDIA's driver does for a module that is loaded
// by itself.
void defineExternVariables(Module& module);

// The names that are defined, and that another unit could use.
std::vector<std::string_view> exportedNames(const Module& module);

// The names that are used, but that no unit defines.
std::vector<std::string_view> undefinedNames(const Module& module);

}  // namespace ferry::frontend::ptx
