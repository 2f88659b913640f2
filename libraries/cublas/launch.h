// Runs the kernels, in the handle's stream. Empty operands launch nothing.
#pragma once

#include "libraries/cublas/views.h"

namespace ferry::cublas {

// C = alpha A B + beta C. With `mayRound`, f32 inputs may be rounded to tf32.
void runProduct(const Handle& handle, Type input, Type output, const Operands& operands, Size batches = 1,
                bool mayRound = false);

void runMap(const Handle& handle, Type type, const Operands& operands, Size batches = 1);
void runSolve(const Handle& handle, Type type, const Operands& operands, Size batches);

// `result` is on the host or the device, as the handle's mode says. For the host this waits.
void runReduction(const Handle& handle, Type type, Operands operands, void* result, size_t resultBytes);

}  // namespace ferry::cublas
