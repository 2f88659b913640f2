// The graphs that Ferry runs: a convolution or one of its gradients. A forward one may be followed by the addition of a
// tensor, the addition of a bias, and a ReLU.
#pragma once

#include <optional>

#include "libraries/cudnn/convolution/convolution.h"
#include "libraries/cudnn/graph/descriptor.h"

namespace ferry::cudnn::graph {

struct GraphTensor {
  int64_t id;
  Tensor layout;
  bool isVirtual;
  bool isPlain;  // An array in the device's memory, with nothing but strides to its layout.
};

GraphTensor tensorOf(const Descriptor& tensor);
std::vector<convolution::Sweep> sweepsOf(const Descriptor& settings);

struct Pattern {
  convolution::Convolution convolution;
  GraphTensor x, w, y;
  std::optional<GraphTensor> z, bias;
  double alpha, beta;
  Nonlinearity activation = Nonlinearity::None;
};

bool isConvolution(const Descriptor& operation);

// Checks that the sizes of its tensors agree.
Pattern patternOfConvolution(const Descriptor& operation);

// Refuses any other graph.
Pattern patternOf(const Descriptor& graph);

}  // namespace ferry::cudnn::graph
