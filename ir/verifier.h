#pragma once

#include "ir/function.h"

namespace ferry::ir {

// Checks the control flow, the types, that definitions dominate their uses, and what the function's stage promises.
// Throws an Error that shows the first fault.
void verify(const Function& function);

}  // namespace ferry::ir
