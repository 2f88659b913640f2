#include "libraries/cudnn/convolution/descriptors.h"

#include <algorithm>

namespace ferry::cudnn::convolution {
namespace {

void setFilterNd(Filter* filter, cudnnDataType_t type, cudnnTensorFormat_t format, int rank, const int* sizes) {
  require(rank >= 3);
  given(filter) = {packedTensor(format, type, rank, sizes), format};
}

void setFilter4d(Filter* filter, cudnnDataType_t type, cudnnTensorFormat_t format, int k, int c, int h, int w) {
  setFilterNd(filter, type, format, 4, std::array{k, c, h, w}.data());
}

void getFilterNd(const Filter* filter, int wanted, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* rank,
                 int* sizes) {
  const Tensor& tensor = given(filter).tensor;
  require(wanted >= 0);
  giveIfAsked(type, tensor.type);
  giveIfAsked(format, filter->format);
  giveIfAsked(rank, tensor.rank);
  if (sizes) std::copy_n(tensor.sizes.begin(), std::min(wanted, tensor.rank), sizes);
}

void getFilter4d(const Filter* filter, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* k, int* c, int* h,
                 int* w) {
  getFilterNd(filter, 0, type, format, nullptr, nullptr);
  require(filter->tensor.rank <= 4);
  for (int i = 0; int* size : {k, c, h, w}) giveIfAsked(size, filter->tensor.sizes[i++]);
}

void getFilterBytes(const Filter* filter, size_t* bytes) {
  const Tensor& tensor = described(&given(filter).tensor);
  given(bytes) = tensor.elements() * bytesOf(tensor.type);
}

void setConvolutionNd(Settings* descriptor, int rank, const int* padding, const int* strides, const int* dilations,
                      cudnnConvolutionMode_t mode, cudnnDataType_t computeType) {
  Settings settings = given(descriptor);
  require(rank > 0 && padding && strides && dilations);
  require(rank <= std::ssize(settings.sweeps), Cause::NotSupported);
  for (int i = 0; i < rank; ++i) {
    require(padding[i] >= 0 && strides[i] > 0 && dilations[i] > 0);
    settings.sweeps[i] = {padding[i], padding[i], strides[i], dilations[i]};
  }
  settings.rank = rank;
  settings.mode = upTo(CUDNN_CROSS_CORRELATION, mode);
  settings.computeType = upTo(CUDNN_DATA_FP4_E2M1, computeType);
  *descriptor = settings;
}

void setConvolution2d(Settings* settings, int hPadding, int wPadding, int hStride, int wStride, int hDilation,
                      int wDilation, cudnnConvolutionMode_t mode, cudnnDataType_t computeType) {
  setConvolutionNd(settings, 2, std::array{hPadding, wPadding}.data(), std::array{hStride, wStride}.data(),
                   std::array{hDilation, wDilation}.data(), mode, computeType);
}

void giveSweep(const Sweep& sweep, int* padding, int* stride, int* dilation) {
  giveIfAsked(padding, sweep.padBefore);
  giveIfAsked(stride, sweep.stride);
  giveIfAsked(dilation, sweep.dilation);
}

void getConvolutionNd(const Settings* settings, int wanted, int* rank, int* padding, int* strides, int* dilations,
                      cudnnConvolutionMode_t* mode, cudnnDataType_t* computeType) {
  require(settings && wanted >= 0);
  require(wanted <= std::ssize(settings->sweeps), Cause::NotSupported);
  giveIfAsked(rank, settings->rank);
  giveIfAsked(mode, settings->mode);
  giveIfAsked(computeType, settings->computeType);
  for (int i = 0; i < std::min(wanted, settings->rank); ++i) {
    auto element = [i](int* array) { return array ? array + i : nullptr; };
    giveSweep(settings->sweeps[i], element(padding), element(strides), element(dilations));
  }
}

void getConvolution2d(const Settings* settings, int* hPadding, int* wPadding, int* hStride, int* wStride,
                      int* hDilation, int* wDilation, cudnnConvolutionMode_t* mode, cudnnDataType_t* computeType) {
  require(given(settings).rank == 2);
  getConvolutionNd(settings, 0, nullptr, nullptr, nullptr, nullptr, mode, computeType);
  giveSweep(settings->sweeps[0], hPadding, hStride, hDilation);
  giveSweep(settings->sweeps[1], wPadding, wStride, wDilation);
}

template <class T, T Settings::* field, int kLeast, int kMost>
void setSetting(Settings* settings, T value) {
  require(value >= kLeast && value <= kMost);
  given(settings).*field = value;
}

template <class T, T Settings::* field>
void getSetting(const Settings* settings, T* value) {
  given(value) = given(settings).*field;
}

void getOutputSizesNd(const Settings* settings, const Tensor* input, const Filter* filter, int rank, int* sizes) {
  const Tensor &x = described(input), &w = described(&given(filter).tensor);
  require(sizes && rank == x.rank && rank == w.rank && rank == given(settings).rank + 2);
  require(x.sizes[1] == w.sizes[1] * settings->groups);
  std::array<Size, kMostDimensions> y{x.sizes[0], w.sizes[0]};
  for (int i = 2; i < rank; ++i) {
    y[i] = settings->sweeps[i - 2].outputsFor(x.sizes[i], w.sizes[i]);
    require(y[i] > 0 && y[i] <= INT32_MAX);
  }
  std::copy_n(y.begin(), rank, sizes);
}

void getOutputSizes2d(const Settings* settings, const Tensor* input, const Filter* filter, int* n, int* c, int* h,
                      int* w) {
  int sizes[4];
  getOutputSizesNd(settings, input, filter, 4, sizes);
  for (int i = 0; int* size : {n, c, h, w}) given(size) = sizes[i++];
}

}  // namespace

Convolution convolutionOf(Direction direction, const Tensor* x, const Filter* w, const Settings* settings,
                          const Tensor* y) {
  require(given(settings).rank + 2 == described(x).rank);
  const auto& sweeps = settings->sweeps;
  return {direction,
          *x,
          described(&given(w).tensor),
          described(y),
          {sweeps[0], sweeps[1], sweeps[2]},
          settings->groups,
          settings->mode == CUDNN_CONVOLUTION,
          settings->computeType,
          settings->mathType != CUDNN_FMA_MATH};
}

FERRY_DESCRIPTOR(Filter, Filter)
FERRY_CALL(cudnnSetFilter4dDescriptor, setFilter4d)
FERRY_CALL(cudnnSetFilterNdDescriptor, setFilterNd)
FERRY_CALL(cudnnGetFilter4dDescriptor, getFilter4d)
FERRY_CALL(cudnnGetFilterNdDescriptor, getFilterNd)
FERRY_CALL(cudnnGetFilterSizeInBytes, getFilterBytes)

FERRY_DESCRIPTOR(Convolution, Settings)
FERRY_CALL(cudnnSetConvolution2dDescriptor, setConvolution2d)
FERRY_CALL(cudnnSetConvolutionNdDescriptor, setConvolutionNd)
FERRY_CALL(cudnnGetConvolution2dDescriptor, getConvolution2d)
FERRY_CALL(cudnnGetConvolutionNdDescriptor, getConvolutionNd)
FERRY_CALL(cudnnGetConvolution2dForwardOutputDim, getOutputSizes2d)
FERRY_CALL(cudnnGetConvolutionNdForwardOutputDim, getOutputSizesNd)

#define FERRY_SETTING(name, field, least, most)                                                  \
  FERRY_CALL(cudnnGetConvolution##name, getSetting<decltype(Settings::field), &Settings::field>) \
  FERRY_CALL(cudnnSetConvolution##name, setSetting<decltype(Settings::field), &Settings::field, least, most>)
FERRY_SETTING(MathType, mathType, 0, CUDNN_FMA_MATH)
FERRY_SETTING(ReorderType, reorderType, 0, CUDNN_NO_REORDER)
FERRY_SETTING(GroupCount, groups, 1, INT32_MAX)

}  // namespace ferry::cudnn::convolution
