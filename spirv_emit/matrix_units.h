// Writes a UnitProduct as each vendor's compiler takes it.
#pragma once

#include <string_view>

#include "abi/target.h"
#include "ir/function.h"
#include "spirv_emit/module_builder.h"

namespace ferry::spirv {

// `operands` are the ids of the instruction's.
Id emitUnitProduct(ModuleBuilder& module, abi::MatrixUnit unit, const ir::Instruction& product, const Words& operands);

// Whether an import is one of those products, which the device's compiler defines and devicelib does not.
bool isUnitProduct(std::string_view import);

}  // namespace ferry::spirv
