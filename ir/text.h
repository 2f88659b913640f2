// The IR as text, for dumps and tests. docs/compiler.md describes the syntax.
#pragma once

#include <string>
#include <string_view>

#include "ir/function.h"

namespace ferry::ir {

std::string toString(Type type);
std::string_view toString(Stage stage);
std::string toString(const Function& function, const Instruction& instruction);
std::string toString(const Function& function);

// Reads what toString writes, with nothing lost, and sorts the blocks. Values and blocks may have names in place of
// numbers. Throws an Error that gives the line. It checks only the syntax: see verify.
Function parse(std::string_view text);

}  // namespace ferry::ir
