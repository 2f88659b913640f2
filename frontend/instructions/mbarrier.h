#pragma once

#include "frontend/instructions/lowering.h"
#include "frontend/lowering/mbarrier.h"

namespace ferry::frontend {

// The mbarrier that a [] operand names.
Mbarrier mbarrierAt(Lowering& in, unsigned operand);

// Tells it that so many bytes of an asynchronous operation have arrived.
void completeBytes(Lowering& in, unsigned operand, ir::Value bytes);

}  // namespace ferry::frontend
