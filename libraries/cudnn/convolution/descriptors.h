// The legacy descriptors of filters and convolutions.
#pragma once

#include "libraries/cudnn/convolution/convolution.h"
#include "libraries/cudnn/convolution/types.h"

namespace ferry::cudnn::convolution {

struct Filter {
  Tensor tensor;
  cudnnTensorFormat_t format;
};

struct Settings {
  int rank = 0;  // The number of spatial dimensions. Zero until it is set.
  std::array<Sweep, kMostDimensions - 2> sweeps;
  cudnnConvolutionMode_t mode = CUDNN_CONVOLUTION;
  cudnnDataType_t computeType = CUDNN_DATA_FLOAT;
  cudnnMathType_t mathType = CUDNN_DEFAULT_MATH;
  cudnnReorderType_t reorderType = CUDNN_DEFAULT_REORDER;  // Only for vectorised types, which are refused.
  int groups = 1;
};

Convolution convolutionOf(Direction direction, const Tensor* x, const Filter* w, const Settings* settings,
                          const Tensor* y);

}  // namespace ferry::cudnn::convolution
