#include "libraries/cudnn/convolution/convolution.h"

#include "libraries/cudnn/convolution/passes.h"
#include "support/format.h"

namespace ferry::cudnn::convolution {
namespace {

Arithmetic arithmeticOf(cudnnDataType_t type, bool mayRound) {
  switch (type) {
    case CUDNN_DATA_HALF: return kF16;
    case CUDNN_DATA_BFLOAT16: return kBf16;
    case CUDNN_DATA_FLOAT: return mayRound ? fastestForF32() : kF32;
    case CUDNN_DATA_DOUBLE: return kF64;
    default: refuse(format("a convolution of cudnnDataType_t {}", +type));
  }
}

Scalar scalarFor(double value, Arithmetic arithmetic) {
  if (value == 0) return {};
  return arithmetic == kF64 ? scalarWith(value) : scalarWith(static_cast<float>(value));
}

void checkTypes(const Convolution& convolution) {
  const auto& [direction, x, w, y, sweeps, groups, isFlipped, computeType, mayRound] = convolution;
  if (w.type != x.type || y.type != x.type) refuse("a convolution of tensors of different types");
  // Sums have 32 bits at least.
  if (computeType != x.type && computeType != wideType(x.type)) {
    refuse(format("a convolution of cudnnDataType_t {} that is computed in {}", +x.type, +computeType));
  }
}

// Returns the workspace that it took.
size_t runConvolution(const Convolution& convolution, const Operands& operands, std::optional<Workplace> workplace) {
  checkSizes(convolution);
  checkTypes(convolution);
  const auto& [direction, x, w, y, sweeps, groups, isFlipped, computeType, mayRound] = convolution;
  const Arithmetic arithmetic = arithmeticOf(x.type, mayRound);
  Correlation correlation{.x = imagesOf(x, operands.x, groups),
                          .w = filterOf(w, operands.w, groups, isFlipped),
                          .y = imagesOf(y, operands.y, groups),
                          .isDepthwise = groups > 1 && x.sizes[1] == groups && y.sizes[1] == groups};
  Images z = operands.zLayout ? imagesOf(*operands.zLayout, operands.z, groups) : correlation.y;
  if (correlation.isDepthwise) {
    for (Images* images : {&correlation.x, &correlation.w, &correlation.y, &z}) *images = images->depthwise();
  }
  for (int i = 0; i < 3; ++i) {
    const Sweep sweep = i < x.rank - 2 ? sweeps[x.rank - 3 - i] : Sweep{};
    correlation.padding[i] = sweep.padBefore;
    correlation.stride[i] = sweep.stride;
    correlation.dilation[i] = sweep.dilation;
  }
  correlation.epilogue = {.alpha = scalarFor(operands.alpha, arithmetic),
                          .beta = scalarFor(operands.beta, arithmetic),
                          .bias = {.base = operands.bias,
                                   .columnStride = operands.biasStride,
                                   .batchStride = operands.biasStride * correlation.y.channels.size},
                          .activation = operands.activation,
                          .isBiasWide = operands.isBiasWide};
  Launcher launcher(arithmetic, workplace);
  switch (direction) {
    case Direction::Forward: runForward(launcher, correlation, z); break;
    case Direction::BackwardData: runBackwardData(launcher, correlation); break;
    case Direction::BackwardFilter: runBackwardFilter(launcher, correlation); break;
  }
  return launcher.mostBytes();
}

}  // namespace

Size Sweep::outputsFor(Size inputs, Size taps) const {
  require(padBefore >= 0 && padAfter >= 0 && stride > 0 && dilation > 0);
  for (Size size : {padBefore, padAfter, stride, dilation, inputs, taps}) {
    if (size > INT32_MAX) refuse("a convolution with a side of 2^31");
  }
  const Size slack = padBefore + inputs + padAfter - ((taps - 1) * dilation + 1);
  return slack < 0 ? 0 : slack / stride + 1;
}

void checkSizes(const Convolution& convolution) {
  const auto& [direction, x, w, y, sweeps, groups, isFlipped, computeType, mayRound] = convolution;
  require(x.rank >= 3 && w.rank == x.rank && y.rank == x.rank);
  if (x.rank > 5) refuse("a convolution in more than three dimensions");
  require(groups > 0 && x.sizes[1] % groups == 0 && x.sizes[1] / groups == w.sizes[1] && w.sizes[0] % groups == 0);
  require(y.sizes[0] == x.sizes[0] && y.sizes[1] == w.sizes[0]);
  for (int i = 2; i < x.rank; ++i) require(y.sizes[i] == sweeps[i - 2].outputsFor(x.sizes[i], w.sizes[i]));
}

size_t workspaceBytes(const Convolution& convolution) { return runConvolution(convolution, {}, std::nullopt); }

void convolve(const Convolution& convolution, const Operands& operands, const Workplace& workplace) {
  require(operands.x && operands.w && operands.y);
  const size_t elementBytes = bytesOf(convolution.x.type);
  require((operands.x | operands.w | operands.y | operands.z | operands.bias) % elementBytes == 0,
          CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER);
  runConvolution(convolution, operands, workplace);
}

void sumChannels(const Tensor& dyLayout, Address dy, const Tensor& dbLayout, Address db, double alpha, double beta,
                 CUstream stream) {
  require(dy && db && dyLayout.rank >= 3 && dyLayout.type == dbLayout.type && dbLayout.rank >= 2);
  require(dbLayout.sizes[1] == dyLayout.sizes[1] && dbLayout.elements() == dbLayout.sizes[1]);
  if (dyLayout.rank > 5) refuse("a convolution in more than three dimensions");
  const Arithmetic arithmetic = arithmeticOf(dyLayout.type, false);
  const Images images = imagesOf(dyLayout, dy, 1);
  if (!images.isCompact()) refuse("the gradient of a bias over 2^32 elements");
  const NestedMatrix sums{{.base = db, .columnStride = dbLayout.strides[1]}};
  const Product product{.b = {.base = dy, .rowStride = images.channels.stride},
                        .epilogue = {sums, sums, scalarFor(alpha, arithmetic), scalarFor(beta, arithmetic)}};
  const Schedule schedule(arithmetic, {1, images.channels.size, images.pixelCount(), 1}, images.channels.size, 8);
  Launcher(arithmetic, Workplace{stream})
      .run(format("bias_gradient_{}", arithmetic.input), schedule, {product, nestOf(images.pixels)});
}

}  // namespace ferry::cudnn::convolution
