// The passes over matrix products, which reach the IR as calls of devicelib/matrix.cl.
#pragma once

#include "ir/function.h"

namespace ferry::ir::passes {

// Makes each product of 8-bit integers with a depth (k) of 32 two products of 16, as AMD's matrix units take them.
void splitInt8Products(Function& function);

}  // namespace ferry::ir::passes
