#include "libraries/cusolver/jacobi.h"

#include <algorithm>

#include "support/format.h"

FERRY_KERNEL_SET(jacobiKernels)

namespace ferry::cusolver {

void runJacobi(const Algebra& algebra, const char* family, const SmallProblems& problems) {
  require(algebra.batches <= INT32_MAX, Cause::NotSupported);
  launchKernel(jacobiKernels.find(format("{}_{}", family, infoOf(algebra.type).name)),
               {{static_cast<uint32_t>(algebra.batches)}, {kLargestJacobi}}, algebra.queue.stream, &problems);
}

Matrix batchOf(Address base, Size lead, Size rows, Size columns) {
  Matrix batch = givenMatrixOf(base, lead, rows, columns);
  batch.batchStride = lead * columns;
  return batch;
}

Matrix valuesAt(Address base, Size count) { return batchOf(base, std::max<Size>(count, 1), count, 1); }

}  // namespace ferry::cusolver
