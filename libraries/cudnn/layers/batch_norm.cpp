// Batch normalisation, with a sum and a ReLU fused into it if asked.
#include <algorithm>

#include "libraries/cudnn/layers/launch.h"
#include "support/numbers.h"

namespace ferry::cudnn::layers {
namespace {

// A bit for each dimension that a feature's samples span.
unsigned sampleDimensions(cudnnBatchNormMode_t mode) {
  return upTo(CUDNN_BATCHNORM_SPATIAL_PERSISTENT, mode) == CUDNN_BATCHNORM_PER_ACTIVATION ? 1u : ~2u;
}

Tensor parametersFor(const Tensor& x, cudnnBatchNormMode_t mode) {
  require(x.rank >= 2);
  floatName(x.type);
  Tensor shape = x;
  for (int i = 0; i < x.rank; ++i) {
    if (sampleDimensions(mode) >> i & 1) shape.sizes[i] = 1;
  }
  return rowMajor(shape, wideType(x.type));
}

void deriveParameters(Tensor* derived, const Tensor* x, cudnnBatchNormMode_t mode) {
  given(derived) = parametersFor(described(x), mode);
}

// How one call is divided among blocks, and what those leave for each other.
class NormPlan {
 public:
  NormPlan(cudnnBatchNormMode_t mode, const Operands& operands) : type_(described(operands[BatchNorm::X]).type) {
    const Tensor& x = *operands[BatchNorm::X];
    parameterSpan_ = describedLike(parametersFor(x, mode), operands[BatchNorm::Parameter]).span();
    for (int i = BatchNorm::Y; i < BatchNorm::Parameter; ++i) {
      if (operands[i]) describedLike(x, operands[i]);
    }
    reduction_ = reductionOf(operands, sampleDimensions(mode));
    // The number of slices follows from the shape alone, so that one workspace serves operands of any layout.
    constexpr unsigned kMostSlices = 256, kLeastPerSlice = 256;
    mostSlices_ = std::min(divideRoundingUp(reduction_.reduced.count, kLeastPerSlice), kMostSlices);
  }

  // Places the arrays that the caller has not given.
  size_t layOut(BatchNorm& norm, Address workspace) const {
    const size_t bytes = bytesOf(wideType(type_));
    Arena arena(workspace);
    norm.partials = arena.take(reduction_.kept.count, Size{mostSlices_} * BatchNorm::kPartialNumbers, bytes);
    norm.sums = arena.take(reduction_.kept.count, 2, bytes);
    const Address mean = arena.take(1, parameterSpan_, bytes), spread = arena.take(1, parameterSpan_, bytes);
    if (!norm.mean) norm.mean = mean, norm.spread = spread;
    return arena.bytes();
  }

  size_t workspaceBytes() const {
    BatchNorm unused{};
    return layOut(unused, 0);
  }

  // The Ex calls may be given no workspace, and the others never are.
  Scratch scratch(const Handle& handle, Address workspace, size_t bytes) const {
    return {handle.stream, workspaceBytes(), workspace, workspace && workspace % sizeof(double) == 0 ? bytes : 0};
  }

  void overElements(const Handle& handle, const char* family, BatchNorm& norm) const {
    constexpr unsigned kEnoughBlocks = 2048, kLeastPerThread = 8;
    const unsigned perSlice = kBlockThreads / reduction_.columns * kLeastPerThread;
    norm.reduction = reduction_;
    norm.slices = std::min({mostSlices_, divideRoundingUp(reduction_.reduced.count, perSlice),
                            divideRoundingUp(kEnoughBlocks, gridOf(reduction_).x)});
    launchGrid(handle, kernelName(family, type_), gridOf(reduction_, norm.slices), &norm);
  }

  void sum(const Handle& handle, const char* slices, const char* finish, BatchNorm& norm) const {
    overElements(handle, slices, norm);
    launchGrid(handle, kernelName(finish, wideType(type_)), gridOf(reduction_), &norm);
  }

 private:
  Type type_;
  Size parameterSpan_;
  Reduction reduction_;
  unsigned mostSlices_;
};

bool hasSum(cudnnBatchNormOps_t fusion) {
  return upTo(CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION, fusion) == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION;
}

// A null descriptor asks for no activation.
bool hasActivation(cudnnBatchNormOps_t fusion, const Activation* activation) {
  return fusion != CUDNN_BATCHNORM_OPS_BN && activation && activation->mode != CUDNN_ACTIVATION_IDENTITY;
}

void inferNorm(cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
               const Tensor* xTensor, Address x, const Tensor* yTensor, Address y, const Tensor* parameters,
               Address scale, Address bias, Address mean, Address variance, double epsilon) {
  const Handle& dnn = use(handle);
  require(yTensor && x && y && scale && bias && mean && variance && epsilon >= 0);
  const NormPlan plan(mode, {xTensor, yTensor, nullptr, nullptr, nullptr, parameters});
  BatchNorm norm{.x = x, .y = y, .scale = scale, .bias = bias, .mean = mean, .spread = variance, .isInference = true};
  norm.epsilon = epsilon;
  norm.blend = blendOf(alpha, beta, xTensor->type);
  plan.overElements(dnn, "normalise", norm);
}

// The reserve, which follows the workspace among the parameters, is not needed.
void trainNormEx(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fusion, const void* alpha,
                 const void* beta, const Tensor* xTensor, Address x, const Tensor* zTensor, Address z,
                 const Tensor* yTensor, Address y, const Tensor* parameters, Address scale, Address bias,
                 double momentum, Address runningMean, Address runningVariance, double epsilon, Address savedMean,
                 Address savedSpread, const Activation* activation, Address workspace, size_t workspaceBytes) {
  const Handle& dnn = use(handle);
  require(yTensor && x && y && scale && bias && epsilon >= 0);
  require(!runningMean == !runningVariance && !savedMean == !savedSpread);
  if (hasSum(fusion)) require(zTensor && z);
  const NormPlan plan(mode, {xTensor, yTensor, hasSum(fusion) ? zTensor : nullptr, nullptr, nullptr, parameters});
  BatchNorm norm{.x = x,
                 .y = y,
                 .z = hasSum(fusion) ? z : 0,
                 .scale = scale,
                 .bias = bias,
                 .runningMean = runningMean,
                 .runningVariance = runningVariance,
                 .mean = savedMean,
                 .spread = savedSpread,
                 .epsilon = epsilon,
                 .blend = blendOf(alpha, beta, xTensor->type),
                 .parameterBlend = {momentum, 1 - momentum}};
  if (hasActivation(fusion, activation)) norm.activation = clampOf(*activation);
  const Scratch scratch = plan.scratch(dnn, workspace, workspaceBytes);
  plan.layOut(norm, scratch.address());
  plan.sum(dnn, "sliceMoments", "finishMoments", norm);
  plan.overElements(dnn, "normalise", norm);
}

void trainNorm(cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
               const Tensor* xTensor, Address x, const Tensor* yTensor, Address y, const Tensor* parameters,
               Address scale, Address bias, double momentum, Address runningMean, Address runningVariance,
               double epsilon, Address savedMean, Address savedSpread) {
  trainNormEx(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, xTensor, x, nullptr, 0, yTensor, y, parameters, scale,
              bias, momentum, runningMean, runningVariance, epsilon, savedMean, savedSpread, nullptr, 0, 0);
}

void normBackwardEx(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fusion, const void* alpha,
                    const void* beta, const void* parameterAlpha, const void* parameterBeta, const Tensor* xTensor,
                    Address x, const Tensor* yTensor, Address y, const Tensor* dyTensor, Address dy,
                    const Tensor* dzTensor, Address dz, const Tensor* dxTensor, Address dx, const Tensor* parameters,
                    Address scale, Address /*bias*/, Address scaleGradient, Address biasGradient, double epsilon,
                    Address savedMean, Address savedSpread, const Activation* activation, Address workspace,
                    size_t workspaceBytes) {
  const Handle& dnn = use(handle);
  require(dyTensor && dxTensor && x && dy && dx && scale && scaleGradient && biasGradient);
  require(!savedMean == !savedSpread && epsilon >= 0);
  const bool isSummed = hasSum(fusion), isActivated = hasActivation(fusion, activation);
  require((!isSummed || (dzTensor && dz)) && (!isActivated || (yTensor && y)));
  const NormPlan plan(
      mode, {xTensor, isActivated ? yTensor : nullptr, isSummed ? dzTensor : nullptr, dyTensor, dxTensor, parameters});
  BatchNorm norm{.x = x,
                 .y = isActivated ? y : 0,
                 .z = isSummed ? dz : 0,
                 .dy = dy,
                 .dx = dx,
                 .scale = scale,
                 .scaleGradient = scaleGradient,
                 .biasGradient = biasGradient,
                 .mean = savedMean,
                 .spread = savedSpread,
                 .epsilon = epsilon,
                 .blend = blendOf(alpha, beta, xTensor->type),
                 .parameterBlend = blendOf(parameterAlpha, parameterBeta, xTensor->type)};
  if (isActivated) norm.activation = clampOf(*activation);
  const Scratch scratch = plan.scratch(dnn, workspace, workspaceBytes);
  plan.layOut(norm, scratch.address());
  if (!savedMean) plan.sum(dnn, "sliceMoments", "finishMoments", norm);
  plan.sum(dnn, "sliceGradients", "finishGradients", norm);
  plan.overElements(dnn, "normaliseBackward", norm);
}

void normBackward(cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
                  const void* parameterAlpha, const void* parameterBeta, const Tensor* xTensor, Address x,
                  const Tensor* dyTensor, Address dy, const Tensor* dxTensor, Address dx, const Tensor* parameters,
                  Address scale, Address scaleGradient, Address biasGradient, double epsilon, Address savedMean,
                  Address savedSpread) {
  normBackwardEx(handle, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, parameterAlpha, parameterBeta, xTensor, x, nullptr,
                 0, dyTensor, dy, nullptr, 0, dxTensor, dx, parameters, scale, 0, scaleGradient, biasGradient, epsilon,
                 savedMean, savedSpread, nullptr, 0, 0);
}

// The two queries differ only in the descriptors between these, which do not affect the size.
template <class... Unused>
void getNormWorkspace(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fusion, const Tensor* x,
                      Unused..., const Tensor* parameters, const Activation*, size_t* bytes) {
  require(handle != nullptr);
  upTo(CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION, fusion);
  given(bytes) = NormPlan(mode, {x, nullptr, nullptr, nullptr, nullptr, parameters}).workspaceBytes();
}

void getNormReserve(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fusion, const Activation*,
                    const Tensor* x, size_t* bytes) {
  require(handle != nullptr);
  upTo(CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION, fusion);
  parametersFor(described(x), mode);
  given(bytes) = 0;
}

}  // namespace

FERRY_CALL(cudnnDeriveBNTensorDescriptor, deriveParameters)
FERRY_CALL(cudnnBatchNormalizationForwardInference, inferNorm)
FERRY_CALL(cudnnBatchNormalizationForwardTraining, trainNorm)
FERRY_CALL(cudnnBatchNormalizationForwardTrainingEx, trainNormEx)
FERRY_CALL(cudnnBatchNormalizationBackward, normBackward)
FERRY_CALL(cudnnBatchNormalizationBackwardEx, normBackwardEx)
FERRY_CALL(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize, getNormWorkspace<void*, void*>)
FERRY_CALL(cudnnGetBatchNormalizationBackwardExWorkspaceSize, getNormWorkspace<void*, void*, void*, void*>)
FERRY_CALL(cudnnGetBatchNormalizationTrainingExReserveSpaceSize, getNormReserve)

}  // namespace ferry::cudnn::layers
