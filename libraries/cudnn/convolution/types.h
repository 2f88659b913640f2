// The types of cuDNN's convolutions, as its manual gives them.
#pragma once

#include <cstddef>

#include "libraries/cudnn/types.h"

enum cudnnConvolutionMode_t : int { CUDNN_CONVOLUTION, CUDNN_CROSS_CORRELATION };
enum cudnnReorderType_t : int { CUDNN_DEFAULT_REORDER, CUDNN_NO_REORDER };

// The three directions each have a type of their own, with this layout.
struct cudnnConvolutionAlgoPerf_t {
  int algo;
  cudnnStatus_t status;
  float time;
  size_t memory;
  cudnnDeterminism_t determinism;
  cudnnMathType_t mathType;
  int reserved[3];
};
