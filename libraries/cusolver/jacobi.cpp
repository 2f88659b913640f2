#include "libraries/cusolver/jacobi.h"

#include "support/format.h"

FERRY_KERNEL_SET(jacobiKernels)

namespace ferry::cusolver {

void runJacobi(const Algebra& algebra, const char* family, const SmallProblems& problems) {
  require(algebra.batches <= INT32_MAX, Cause::NotSupported);
  launchKernel(jacobiKernels.find(format("{}_{}", family, infoOf(algebra.type).name)),
               {{static_cast<uint32_t>(algebra.batches)}, {kLargestJacobi}}, algebra.queue.stream, &problems);
}

}  // namespace ferry::cusolver
