#include "libraries/curand/sequence.h"

#include "support/format.h"

FERRY_KERNEL_SET(curandKernels)

namespace ferry::curand {

CUkernel Sequence::kernelFor(const char* generator, const Request& request) {
  constexpr const char* kNames[] = {"bits", "uniform", "normal", "poisson"};
  const char* distribution = kNames[static_cast<int>(request.distribution)];
  CUkernel kernel = curandKernels.find(format("{}_{}_{}", generator, distribution, request.valueBytes));
  require(kernel, CURAND_STATUS_TYPE_ERROR);
  return kernel;
}

}  // namespace ferry::curand
