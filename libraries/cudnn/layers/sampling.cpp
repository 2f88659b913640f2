// The spatial transformer: its grid generator and its sampler.
#include "libraries/cudnn/layers/elements.h"

namespace ferry::cudnn::layers {
namespace {

struct Transformer {
  Tensor output;
};

void setTransformer(Transformer* descriptor, cudnnSamplerType_t sampler, Type type, int rank, const int* sizes) {
  upTo(CUDNN_SAMPLER_BILINEAR, sampler);
  floatName(type);
  const Tensor output = packedTensor(CUDNN_TENSOR_NCHW, type, rank, sizes);
  if (rank != 4) refuse("a spatial transformer that is not two-dimensional");
  given(descriptor) = {output};
}

Size pointsOf(const Sampling& sampling) { return Size{sampling.images} * sampling.height * sampling.width; }

Sampling samplingTo(const Tensor& output) {
  require(output.rank == 4);
  const auto size = [&](int dimension) { return static_cast<int>(output.sizes[dimension]); };
  const Sampling sampling{.images = size(0), .channels = size(1), .height = size(2), .width = size(3)};
  checkedCount(pointsOf(sampling));
  return sampling;
}

Sampling::Images imagesAt(const Tensor& tensor, Address address) {
  require(address != 0);
  Sampling::Images images{address};
  std::copy_n(tensor.strides.begin(), 4, images.strides);
  return images;
}

void generateGrid(cudnnHandle_t handle, const Transformer* descriptor, Address theta, Address grid) {
  Sampling sampling = samplingTo(given(descriptor).output);
  require(theta && grid);
  sampling.theta = theta;
  sampling.grid = grid;
  launchThreads(use(handle), kernelName("makeGrid", descriptor->output.type), pointsOf(sampling), &sampling);
}

void generateGridBackward(cudnnHandle_t handle, const Transformer* descriptor, Address gridGradient,
                          Address thetaGradient) {
  constexpr Size kThetaElements = 6;
  Sampling sampling = samplingTo(given(descriptor).output);
  require(gridGradient && thetaGradient);
  sampling.theta = thetaGradient;
  sampling.gridGradient = gridGradient;
  launchGrid(use(handle), kernelName("makeGridBackward", descriptor->output.type),
             {checkedCount(sampling.images * kThetaElements)}, &sampling);
}

// Callers differ in whether they give the descriptor the output's sizes or the input's, so the tensors decide.
Sampling samplingOf(const Transformer* descriptor, const Tensor& xTensor, Address x, const Tensor& yTensor, Address y,
                    Address grid) {
  Sampling sampling = samplingTo(yTensor);
  require(grid && xTensor.rank == 4 && xTensor.sizes[0] == sampling.images && xTensor.sizes[1] == sampling.channels);
  require(xTensor.type == yTensor.type && described(&given(descriptor).output).type == xTensor.type);
  sampling.x = imagesAt(xTensor, x);
  sampling.y = imagesAt(yTensor, y);
  sampling.grid = grid;
  sampling.inputHeight = static_cast<int>(xTensor.sizes[2]);
  sampling.inputWidth = static_cast<int>(xTensor.sizes[3]);
  return sampling;
}

void sample(cudnnHandle_t handle, const Transformer* descriptor, const void* alpha, const Tensor* xTensor, Address x,
            Address grid, const void* beta, const Tensor* yTensor, Address y) {
  Sampling sampling = samplingOf(descriptor, described(xTensor), x, described(yTensor), y, grid);
  sampling.blend = blendOf(alpha, beta, xTensor->type);
  launchThreads(use(handle), kernelName("sampleForward", xTensor->type), pointsOf(sampling), &sampling);
}

// The points add to dx atomically. For a 16-bit type they add to a wide copy, which is rounded once.
void sampleGradients(cudnnHandle_t handle, const Transformer* descriptor, const void* alpha, const Tensor* xTensor,
                     Address x, const void* beta, const Tensor* dxTensor, Address dx, const void* gridAlpha,
                     const Tensor* dyTensor, Address dy, Address grid, const void* gridBeta, Address gridGradient) {
  const Handle& dnn = use(handle);
  Sampling sampling = samplingOf(descriptor, described(xTensor), x, described(dyTensor), dy, grid);
  const Type type = describedLike(*xTensor, dxTensor).type;
  require(dx && gridGradient);
  sampling.blend = blendOf(alpha, beta, type);
  sampling.gridBlend = blendOf(gridAlpha, gridBeta, type);
  sampling.gridGradient = gridGradient;

  const bool isWide = type == wideType(type);
  const Tensor sums = isWide ? *dxTensor : rowMajor(*dxTensor, wideType(type));
  const Scratch copy(dnn.stream, isWide ? 0 : checkedCount(sums.elements()) * bytesOf(sums.type));
  sampling.dx = imagesAt(sums, isWide ? dx : copy.address());
  const Blend keepOld{1, sampling.blend.beta};
  runMap(dnn, {.operation = Map::Fill, .out = sampling.dx.address, .blend = isWide ? keepOld : Blend{}}, {&sums});
  launchThreads(dnn, kernelName("sampleBackward", type), pointsOf(sampling), &sampling);
  if (!isWide)
    runMap(dnn, {.operation = Map::Copy, .out = dx, .a = copy.address(), .blend = keepOld}, {dxTensor, &sums});
}

}  // namespace

FERRY_DESCRIPTOR(SpatialTransformer, Transformer)
FERRY_CALL(cudnnSetSpatialTransformerNdDescriptor, setTransformer)
FERRY_CALL(cudnnSpatialTfGridGeneratorForward, generateGrid)
FERRY_CALL(cudnnSpatialTfGridGeneratorBackward, generateGridBackward)
FERRY_CALL(cudnnSpatialTfSamplerForward, sample)
FERRY_CALL(cudnnSpatialTfSamplerBackward, sampleGradients)

}  // namespace ferry::cudnn::layers
