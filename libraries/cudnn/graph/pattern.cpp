#include "libraries/cudnn/graph/pattern.h"

#include <algorithm>
#include <cfloat>

namespace ferry::cudnn::graph {
namespace {

using convolution::Direction;

struct ConvolutionNames {
  Kind kind;
  Direction direction;
  Name alpha, beta, settings, x, w, y;
};

#define NAME(name) CUDNN_ATTR_OPERATION_CONVOLUTION_##name
#define NAMES(kind, direction, prefix, x, w, y)             \
  {CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, \
   Direction::direction,                                    \
   NAME(prefix##_ALPHA),                                    \
   NAME(prefix##_BETA),                                     \
   NAME(prefix##_CONV_DESC),                                \
   NAME(prefix##_##x),                                      \
   NAME(prefix##_##w),                                      \
   NAME(prefix##_##y)}
constexpr ConvolutionNames kConvolutionNames[] = {NAMES(FORWARD, Forward, FORWARD, X, W, Y),
                                                  NAMES(BACKWARD_DATA, BackwardData, BWD_DATA, DX, W, DY),
                                                  NAMES(BACKWARD_FILTER, BackwardFilter, BWD_FILTER, X, DW, DY)};
#undef NAMES
#undef NAME

const ConvolutionNames* namesOf(const Descriptor& operation) {
  const auto* found = std::ranges::find(kConvolutionNames, operation.kind, &ConvolutionNames::kind);
  return found == std::end(kConvolutionNames) ? nullptr : found;
}

GraphTensor tensorAt(const Descriptor& operation, Name name) {
  return tensorOf(operation.part(name, CUDNN_BACKEND_TENSOR_DESCRIPTOR));
}

bool isPlainRelu(const Descriptor& settings) {
  return settings.number(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP, 0) == 0 &&
         settings.number(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, 0) == 0 &&
         settings.number(CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP, FLT_MAX) >= FLT_MAX;
}

bool fuseAddition(Pattern& pattern, const GraphTensor& addend, double factor) {
  const Tensor &layout = addend.layout, &y = pattern.y.layout;
  if (layout.hasShapeOf(y) && !pattern.z && layout.type == pattern.x.layout.type) {
    pattern.z = addend;
    pattern.beta = factor;
    return true;
  }
  const bool isBias = layout.rank == y.rank && layout.sizes[1] == y.sizes[1] && layout.elements() == y.sizes[1];
  const cudnnDataType_t type = pattern.x.layout.type;
  if (!isBias || pattern.bias || factor != 1 || (layout.type != type && layout.type != wideType(type))) return false;
  pattern.bias = addend;
  return true;
}

// Makes `operation` part of the pattern's epilogue, if it takes the result so far and the epilogue has room for it.
bool fuse(Pattern& pattern, const Descriptor& operation) {
  if (operation.kind != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR) return false;
  const Descriptor& settings =
      operation.part(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  const auto mode = settings.value<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE);
  if (mode != CUDNN_POINTWISE_ADD && mode != CUDNN_POINTWISE_RELU_FWD && mode != CUDNN_POINTWISE_IDENTITY) return false;
  const GraphTensor result = tensorAt(operation, CUDNN_ATTR_OPERATION_POINTWISE_YDESC);
  if (tensorAt(operation, CUDNN_ATTR_OPERATION_POINTWISE_XDESC).id != pattern.y.id ||
      operation.number(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1) != 1 || !result.layout.hasShapeOf(pattern.y.layout) ||
      pattern.activation != Nonlinearity::None) {
    return false;
  }
  if (mode == CUDNN_POINTWISE_ADD && !fuseAddition(pattern, tensorAt(operation, CUDNN_ATTR_OPERATION_POINTWISE_BDESC),
                                                   operation.number(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1))) {
    return false;
  }
  if (mode == CUDNN_POINTWISE_RELU_FWD) {
    if (!isPlainRelu(settings)) return false;
    const auto nans =
        settings.valueOr(CUDNN_NOT_PROPAGATE_NAN, CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION);
    pattern.activation = nans == CUDNN_PROPAGATE_NAN ? Nonlinearity::Relu : Nonlinearity::ReluWithoutNan;
  }
  pattern.y = result;
  pattern.convolution.y = result.layout;
  return true;
}

// Sums stay wide between the operations, so what lies between them must be a float that would hold the result.
bool canFuseAfter(const Pattern& pattern) {
  const cudnnDataType_t type = pattern.y.layout.type, input = pattern.x.layout.type;
  return pattern.convolution.direction == Direction::Forward && pattern.y.isVirtual &&
         (pattern.z || pattern.beta == 0) && (type == input || type == wideType(input));
}

}  // namespace

GraphTensor tensorOf(const Descriptor& tensor) {
  const auto sizes = tensor.array<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64);
  const auto strides = tensor.array<int64_t>(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64);
  const auto type = tensor.value<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE);
  require(!sizes.empty() && sizes.size() <= kMostDimensions && strides.size() == sizes.size());
  require(tensor.value<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64) > 0);
  Tensor layout{upTo(CUDNN_DATA_FP4_E2M1, type), static_cast<int>(sizes.size())};
  double elements = 1;
  for (int i = 0; i < layout.rank; ++i) {
    require(sizes[i] > 0 && strides[i] >= 0);
    elements *= sizes[i];
    if (std::max(elements, 1.0 * sizes[i] * strides[i]) > 0x1p48) refuse("a tensor of 2^48 elements");
    layout.sizes[i] = sizes[i], layout.strides[i] = strides[i];
  }
  const bool isPlain = !tensor.flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE) &&
                       !tensor.has(CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC) &&
                       tensor.valueOr<int64_t>(1, CUDNN_ATTR_TENSOR_VECTOR_COUNT, CUDNN_TYPE_INT64) == 1 &&
                       tensor.valueOr(0, CUDNN_ATTR_TENSOR_REORDERING_MODE, CUDNN_TYPE_TENSOR_REORDERING_MODE) == 0;
  return {tensor.value<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64), layout,
          tensor.flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL), isPlain};
}

std::vector<convolution::Sweep> sweepsOf(const Descriptor& settings) {
  const auto rank = settings.value<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64);
  auto read = [&](Name name, int64_t least) {
    auto values = settings.array<int64_t>(name, CUDNN_TYPE_INT64);
    require(rank > 0 && std::ssize(values) == rank && std::ranges::min(values) >= least);
    return values;
  };
  const auto before = read(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0),
             after = read(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0);
  const auto strides = read(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1),
             dilations = read(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1);
  std::vector<convolution::Sweep> sweeps;
  for (int64_t i = 0; i < rank; ++i) sweeps.push_back({before[i], after[i], strides[i], dilations[i]});
  return sweeps;
}

bool isConvolution(const Descriptor& operation) { return namesOf(operation); }

Pattern patternOfConvolution(const Descriptor& operation) {
  const ConvolutionNames& names = *namesOf(operation);
  const Descriptor& settings = operation.part(names.settings, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  const GraphTensor x = tensorAt(operation, names.x), w = tensorAt(operation, names.w),
                    y = tensorAt(operation, names.y);
  std::vector<convolution::Sweep> sweeps = sweepsOf(settings);
  if (x.layout.rank == std::ssize(sweeps) + 3) refuse("a convolution whose groups have a dimension of their own");
  require(x.layout.rank == std::ssize(sweeps) + 2);
  sweeps.resize(3);
  const auto mode =
      settings.value<cudnnConvolutionMode_t>(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE);
  const convolution::Convolution convolution{
      names.direction,
      x.layout,
      w.layout,
      y.layout,
      {sweeps[0], sweeps[1], sweeps[2]},
      x.layout.sizes[1] / std::max<Size>(1, w.layout.sizes[1]),
      upTo(CUDNN_CROSS_CORRELATION, mode) == CUDNN_CONVOLUTION,
      settings.value<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE)};
  checkSizes(convolution);
  return {convolution, x, w, y, {}, {}, operation.number(names.alpha, 1), operation.number(names.beta, 0)};
}

Pattern patternOf(const Descriptor& graph) {
  Descriptors rest = graph.parts(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  auto take = [&](auto accepts) {
    const auto found = std::ranges::find_if(rest, [&](const auto& operation) { return accepts(*operation); });
    if (found == rest.end())
      refuse("a cuDNN graph, such as attention, that is not one convolution with additions and a ReLU");
    auto operation = std::move(*found);
    rest.erase(found);
    return operation;
  };
  Pattern pattern = patternOfConvolution(*take(isConvolution));
  while (!rest.empty())
    take([&](const Descriptor& operation) { return canFuseAfter(pattern) && fuse(pattern, operation); });
  for (const auto& tensor : {std::optional(pattern.x), {pattern.w}, {pattern.y}, pattern.z, pattern.bias}) {
    if (tensor && (tensor->isVirtual || !tensor->isPlain))
      refuse("a virtual, vectorised, reordered or ragged tensor in a convolution");
  }
  if (graph.flag(CUDNN_ATTR_OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED)) refuse("a cuDNN graph with dynamic shapes");
  return pattern;
}

}  // namespace ferry::cudnn::graph
