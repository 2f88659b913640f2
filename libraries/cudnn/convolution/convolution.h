// Convolutions and their gradients, for the legacy calls and the graph API alike.
#pragma once

#include "libraries/common/products/schedule.h"
#include "libraries/cudnn/tensor.h"

namespace ferry::cudnn::convolution {

// Which tensor is the result: y, x or w.
enum class Direction : uint8_t { Forward, BackwardData, BackwardFilter };

// How a filter moves along one spatial dimension.
struct Sweep {
  Size padBefore = 0, padAfter = 0, stride = 1, dilation = 1;

  // Zero if the filter does not fit.
  Size outputsFor(Size inputs, Size taps) const;
};

struct Convolution {
  Direction direction;
  Tensor x, w, y;               // A filter's sizes are its outputs, the inputs of one group, and its taps.
  std::array<Sweep, 3> sweeps;  // In the order of the tensors' dimensions.
  Size groups;
  bool isFlipped;  // A true convolution, not a cross-correlation.
  cudnnDataType_t computeType;
  bool mayRound;  // f32 inputs, to tf32.
};

// result = activation(alpha convolution + beta z + bias)
struct Operands {
  Address x, w, y;
  double alpha = 1, beta = 0;
  // For a forward convolution only. With no `zLayout`, z is the result as it was.
  Address z = 0;
  const Tensor* zLayout = nullptr;
  Address bias = 0;
  Size biasStride = 0;
  bool isBiasWide = false;
  Nonlinearity activation = Nonlinearity::None;
};

void checkSizes(const Convolution& convolution);

// How much workspace keeps `convolve` from allocating, if the tensors are aligned. Both check the convolution.
size_t workspaceBytes(const Convolution& convolution);
void convolve(const Convolution& convolution, const Operands& operands, const Workplace& workplace);

// db = alpha (the sum of dy over all but its channels) + beta db
void sumChannels(const Tensor& dyLayout, Address dy, const Tensor& dbLayout, Address db, double alpha, double beta,
                 CUstream stream);

}  // namespace ferry::cudnn::convolution
