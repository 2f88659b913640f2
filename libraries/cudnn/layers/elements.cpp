// Arithmetic on tensors, activations and softmax.
#include "libraries/cudnn/layers/elements.h"

namespace ferry::cudnn::layers {
namespace {

struct TensorOperation {
  cudnnOpTensorOp_t operation;
  Type computeType;
  cudnnNanPropagation_t nans;
};

void setOperation(TensorOperation* descriptor, cudnnOpTensorOp_t operation, Type computeType,
                  cudnnNanPropagation_t nans) {
  floatName(computeType);
  given(descriptor) = {upTo(CUDNN_OP_TENSOR_NOT, operation), computeType, upTo(CUDNN_PROPAGATE_NAN, nans)};
}

void getOperation(const TensorOperation* descriptor, cudnnOpTensorOp_t* operation, Type* computeType,
                  cudnnNanPropagation_t* nans) {
  giveIfAsked(operation, given(descriptor).operation);
  giveIfAsked(computeType, descriptor->computeType);
  giveIfAsked(nans, descriptor->nans);
}

void operate(cudnnHandle_t handle, const TensorOperation* descriptor, const void* aFactor, const Tensor* aTensor,
             Address a, const void* bFactor, const Tensor* bTensor, Address b, const void* beta,
             const Tensor* outTensor, Address out) {
  const auto& [operation, computeType, nans] = given(descriptor);
  const Type type = described(outTensor).type;
  if (wideType(computeType) != wideType(type)) refuse("cudnnOpTensor in another precision than its tensors'");
  const bool isBinary = operation < CUDNN_OP_TENSOR_SQRT;
  require(aTensor && a && (!isBinary || (bTensor && b)));
  runMap(use(handle),
         {.operation = static_cast<Map::Operation>(operation),
          .out = out,
          .a = a,
          .b = isBinary ? b : 0,
          .blend = {1, factorAt(beta, type)},
          .aFactor = factorAt(aFactor, type),
          .bFactor = isBinary ? factorAt(bFactor, type) : 0,
          .clamp = {.keepsNans = nans == CUDNN_PROPAGATE_NAN}},
         {outTensor, aTensor, isBinary ? bTensor : nullptr});
}

void addTensor(cudnnHandle_t handle, const void* alpha, const Tensor* inTensor, Address in, const void* beta,
               const Tensor* outTensor, Address out) {
  require(inTensor && in);
  const Blend blend = blendOf(alpha, beta, described(outTensor).type);
  runMap(use(handle), {.operation = Map::Copy, .out = out, .a = in, .blend = blend}, {outTensor, inTensor});
}

void transformTensor(cudnnHandle_t handle, const void* alpha, const Tensor* inTensor, Address in, const void* beta,
                     const Tensor* outTensor, Address out) {
  require(described(inTensor).hasShapeOf(described(outTensor)));
  addTensor(handle, alpha, inTensor, in, beta, outTensor, out);
}

void fillTensor(cudnnHandle_t handle, const Tensor* tensor, Address out, const void* value) {
  const auto bits = bitsAt(value, described(tensor).type);
  runMap(use(handle), {.operation = Map::Fill, .out = out, .fillBits = bits}, {tensor});
}

void scaleTensor(cudnnHandle_t handle, const Tensor* tensor, Address out, const void* alpha) {
  const Blend blend{factorAt(alpha, described(tensor).type)};
  runMap(use(handle), {.operation = Map::Copy, .out = out, .a = out, .blend = blend}, {tensor, tensor});
}

Map activationMap(Map map, const Activation& activation) {
  map.activation = activation.mode;
  map.coefficient = activation.mode == CUDNN_ACTIVATION_SWISH ? activation.swishBeta : activation.coefficient;
  if (activation.mode == CUDNN_ACTIVATION_RELU || activation.mode == CUDNN_ACTIVATION_CLIPPED_RELU) {
    map.clamp = clampOf(activation);
  }
  return map;
}

void activateForward(cudnnHandle_t handle, const Activation* activation, const void* alpha, const Tensor* xTensor,
                     Address x, const void* beta, const Tensor* yTensor, Address y) {
  require(x != 0);
  const Map map{.operation = Map::Activate, .out = y, .a = x, .blend = blendOf(alpha, beta, described(yTensor).type)};
  runMap(use(handle), activationMap(map, given(activation)), {yTensor, &describedLike(*yTensor, xTensor)});
}

void activateBackward(cudnnHandle_t handle, const Activation* activation, const void* alpha, const Tensor* yTensor,
                      Address y, const Tensor* dyTensor, Address dy, const Tensor* xTensor, Address x, const void* beta,
                      const Tensor* dxTensor, Address dx) {
  require(x && y && dy);
  for (const Tensor* input : {dyTensor, yTensor, xTensor}) describedLike(described(dxTensor), input);
  const Map map{Map::ActivationGradient, dx, dy, y, x, blendOf(alpha, beta, dxTensor->type)};
  runMap(use(handle), activationMap(map, given(activation)), {dxTensor, dyTensor, yTensor, xTensor});
}

unsigned softmaxDimensions(cudnnSoftmaxMode_t mode) {
  return upTo(CUDNN_SOFTMAX_MODE_CHANNEL, mode) == CUDNN_SOFTMAX_MODE_CHANNEL ? 2u : ~1u;
}

// The fast algorithm is the accurate one.
bool isLogSoftmax(cudnnSoftmaxAlgorithm_t algorithm) { return upTo(CUDNN_SOFTMAX_LOG, algorithm) == CUDNN_SOFTMAX_LOG; }

void forwardSoftmax(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode, const void* alpha,
                    const Tensor* xTensor, Address x, const void* beta, const Tensor* yTensor, Address y) {
  const Blend blend = blendOf(alpha, beta, described(yTensor).type);
  runSoftmax(use(handle), {.out = y, .in = x, .blend = blend, .isLogarithmic = isLogSoftmax(algorithm)},
             {yTensor, &describedLike(*yTensor, xTensor)}, softmaxDimensions(mode));
}

void backwardSoftmax(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                     const void* alpha, const Tensor* yTensor, Address y, const Tensor* dyTensor, Address dy,
                     const void* beta, const Tensor* dxTensor, Address dx) {
  require(dy != 0);
  const Blend blend = blendOf(alpha, beta, described(dxTensor).type);
  runSoftmax(use(handle), {.out = dx, .in = y, .dy = dy, .blend = blend, .isLogarithmic = isLogSoftmax(algorithm)},
             {dxTensor, &describedLike(*dxTensor, yTensor), &describedLike(*dxTensor, dyTensor)},
             softmaxDimensions(mode));
}

}  // namespace

void runMap(const Handle& handle, Map map, const Operands& operands) {
  const Tensor& out = described(operands[Map::Out]);
  const Type inType = operands[Map::A] ? operands[Map::A]->type : out.type;
  require(map.out != 0);
  for (const Tensor* input : std::span(operands).subspan(Map::A)) {
    if (!input) continue;
    require(input->rank == out.rank);
    for (int i = 0; i < out.rank; ++i) require(input->sizes[i] == out.sizes[i] || input->sizes[i] == 1);
    if (input->type != inType) refuse("cudnnOpTensor on inputs of two types");
  }
  map.space = indexSpace(operands);
  launchThreads(handle, kernelName(kernelName("map", inType), out.type), map.space.count, &map);
}

void runSoftmax(const Handle& handle, Softmax softmax, const Operands& operands, unsigned reduced) {
  require(softmax.in && softmax.out);
  softmax.reduction = reductionOf(operands, reduced);
  launchGrid(handle, kernelName(softmax.dy ? "softmaxBackward" : "softmaxForward", operands[Softmax::Out]->type),
             gridOf(softmax.reduction), &softmax);
}

FERRY_DESCRIPTOR(OpTensor, TensorOperation)
FERRY_CALL(cudnnSetOpTensorDescriptor, setOperation)
FERRY_CALL(cudnnGetOpTensorDescriptor, getOperation)
FERRY_CALL(cudnnOpTensor, operate)
FERRY_CALL(cudnnAddTensor, addTensor)
FERRY_CALL(cudnnTransformTensor, transformTensor)
FERRY_CALL(cudnnSetTensor, fillTensor)
FERRY_CALL(cudnnScaleTensor, scaleTensor)
FERRY_CALL(cudnnActivationForward, activateForward)
FERRY_CALL(cudnnActivationBackward, activateBackward)
FERRY_CALL(cudnnSoftmaxForward, forwardSoftmax)
FERRY_CALL(cudnnSoftmaxBackward, backwardSoftmax)

}  // namespace ferry::cudnn::layers
