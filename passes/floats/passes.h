// The passes over floating-point arithmetic.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Uses range analysis (ranges.h). A comparison that the ranges settle is folded, such as the test for a sine of a huge
// angle; a conversion loses its clamp; and an fma with directed rounding, which every expf has, gets its short helper.
void foldByFloatRange(Function& function);

// Fuses a product into the sums that use it, where PTX allows that. NVIDIA's assembler does, and programs expect it.
void contractFloats(Function& function);

// Lowers PTX's .ftz, which is Instruction::flushes. If the device has a flush mode and nothing needs subnormals, that
// sets Function::flushesEverywhere. What the mode does not cover becomes explicit selects.
void lowerFlushes(Function& function, const abi::Target& target);

// In a kernel with much f64 arithmetic, makes each straight run of it a loop around one Fma, to be emulated once.
void rerollFloat64(Function& function);

// Leaves no F64: its values become I64, and its operations calls of soft-float helpers.
void emulateFloat64(Function& function);

}  // namespace ferry::ir::passes
