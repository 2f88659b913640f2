// The activation descriptor. Kernels take it as it is.
#pragma once

#include "libraries/cudnn/types.h"

namespace ferry::cudnn {

struct Activation {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_IDENTITY;
  cudnnNanPropagation_t nans = CUDNN_PROPAGATE_NAN;
  double coefficient = 0;  // The ceiling of a clipped ReLU, or ELU's alpha.
  double swishBeta = 1;
};

}  // namespace ferry::cudnn
