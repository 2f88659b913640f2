// The passes over floating-point arithmetic, in the order in which they run. All take SSA form.
#pragma once

#include "abi/target.h"
#include "ir/function.h"

namespace ferry::ir::passes {

// Uses what is known of the sizes of values. A test that they settle is folded, such as that for a sine of a huge
// angle; a conversion loses its clamp; and an fma with directed rounding, which every expf has, gets its short helper.
void foldByFloatRange(Function& function);

// Fuses a product into the sums that use it, where PTX allows that. NVIDIA's assembler does, and programs expect it.
void contractFloats(Function& function);

// Removes Instruction::flushes. If the device has a mode for it and nothing needs subnormals, that sets
// Function::flushesEverywhere; the rest become explicit.
void lowerFlushes(Function& function, const abi::Target& target);

// In a kernel with much f64 arithmetic, makes each straight run of it a loop around one Fma, to be emulated once.
void rerollFloat64(Function& function);

// Leaves no F64: its values become I64, and its operations helpers.
void emulateFloat64(Function& function);

}  // namespace ferry::ir::passes
