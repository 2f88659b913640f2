// Runs the kernels, in the queue's stream. Empty operands launch nothing.
#pragma once

#include "libraries/common/launch.h"
#include "libraries/cublas/dense/views.h"

namespace ferry::cublas {

// C = alpha A B + beta C. C may be a triangle, and for n = 1 A may have any structure. With `mayRound`, f32 inputs may
// be rounded to tf32.
void runProduct(const Queue& queue, Type input, Type output, const Operands& operands, Size batches = 1,
                bool mayRound = false);

void runMap(const Queue& queue, Type type, const Operands& operands, Size batches = 1);
void runSolve(const Queue& queue, Type type, const Operands& operands, Size batches);

// One of the kernels in kernels/panels.h.
void runKernel(const Queue& queue, const char* family, Type type, const Operands& operands, Size blocks, Size batches,
               uint32_t threads = kBlockThreads);

// Stream-ordered memory for a dense matrix in each batch.
class Temporary {
 public:
  Temporary(const Queue& queue, Type type, Size rows, Size columns, Size batches = 1)
      : scratch_(queue.stream, bytesOf({rows, columns, batches, static_cast<Size>(infoOf(type).bytes)})),
        matrix(denseAt(scratch_.address(), rows, columns)) {}

 private:
  Scratch scratch_;

 public:
  const Matrix matrix;
};

// `result` is on the host or the device, as the queue's mode says. For the host this waits.
void runReduction(const Queue& queue, Type type, Operands operands, void* result, size_t resultBytes);

}  // namespace ferry::cublas
