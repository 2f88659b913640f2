// Pooling, in one to three dimensions.
#include <algorithm>

#include "libraries/cudnn/layers/launch.h"

namespace ferry::cudnn::layers {
namespace {

struct Pool {
  cudnnPoolingMode_t mode;
  cudnnNanPropagation_t nans;
  int rank;
  std::array<int, Pooling::kRank> window, padding, step;
};

void setPool(Pool* descriptor, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int rank, const int* window,
             const int* padding, const int* step) {
  require(rank > 0 && window && padding && step);
  if (rank > Pooling::kRank) refuse("pooling in more than three dimensions");
  Pool pool{upTo(CUDNN_POOLING_MAX_DETERMINISTIC, mode), upTo(CUDNN_PROPAGATE_NAN, nans), rank};
  for (int i = 0; i < rank; ++i) {
    require(window[i] > 0 && padding[i] >= 0 && step[i] > 0);
    pool.window[i] = window[i], pool.padding[i] = padding[i], pool.step[i] = step[i];
  }
  given(descriptor) = pool;
}

void setPool2d(Pool* descriptor, cudnnPoolingMode_t mode, cudnnNanPropagation_t nans, int height, int width,
               int rowPadding, int columnPadding, int rowStep, int columnStep) {
  setPool(descriptor, mode, nans, 2, std::array{height, width}.data(), std::array{rowPadding, columnPadding}.data(),
          std::array{rowStep, columnStep}.data());
}

void getPool(const Pool* descriptor, int mostDimensions, cudnnPoolingMode_t* mode, cudnnNanPropagation_t* nans,
             int* rank, int* window, int* padding, int* step) {
  const Pool& pool = given(descriptor);
  require(mostDimensions >= 0);
  giveIfAsked(mode, pool.mode);
  giveIfAsked(nans, pool.nans);
  giveIfAsked(rank, pool.rank);
  const int count = std::min(mostDimensions, pool.rank);
  if (window) std::copy_n(pool.window.begin(), count, window);
  if (padding) std::copy_n(pool.padding.begin(), count, padding);
  if (step) std::copy_n(pool.step.begin(), count, step);
}

void getPool2d(const Pool* descriptor, cudnnPoolingMode_t* mode, cudnnNanPropagation_t* nans, int* height, int* width,
               int* rowPadding, int* columnPadding, int* rowStep, int* columnStep) {
  require(given(descriptor).rank == 2);
  int values[6];
  getPool(descriptor, 2, mode, nans, nullptr, values, values + 2, values + 4);
  int* results[] = {height, width, rowPadding, columnPadding, rowStep, columnStep};
  for (int i = 0; i < 6; ++i) giveIfAsked(results[i], values[i]);
}

void getPooledSizes(const Pool* descriptor, const Tensor* input, int rank, int* sizes) {
  const Pool& pool = given(descriptor);
  require(sizes && pool.rank > 0 && described(input).rank == rank && rank == pool.rank + 2);
  std::copy_n(input->sizes.begin(), 2, sizes);
  for (int i = 0; i < pool.rank; ++i) {
    const Size padded = checkedCount(input->sizes[i + 2] + Size{2} * pool.padding[i]);
    require(padded >= pool.window[i]);
    sizes[i + 2] = static_cast<int>((padded - pool.window[i]) / pool.step[i] + 1);
  }
}

void getPooledSizes2d(const Pool* descriptor, const Tensor* input, int* n, int* c, int* h, int* w) {
  int sizes[4];
  getPooledSizes(descriptor, input, 4, sizes);
  given(n) = sizes[0], given(c) = sizes[1], given(h) = sizes[2], given(w) = sizes[3];
}

// The output may have any size whose windows all reach the input, as it does for callers that round it up.
Pooling poolingOf(const Pool& pool, const Tensor& x, const Tensor& y, const void* alpha, const void* beta) {
  require(pool.rank > 0 && x.rank == pool.rank + 2 && y.rank == x.rank && y.type == x.type);
  require(x.sizes[0] == y.sizes[0] && x.sizes[1] == y.sizes[1]);
  Pooling pooling{.channels = static_cast<unsigned>(x.sizes[1]),
                  .mode = pool.mode,
                  .keepsNans = pool.nans == CUDNN_PROPAGATE_NAN,
                  .blend = blendOf(alpha, beta, x.type)};
  std::ranges::fill(pooling.axes, Pooling::Axis{1, 1, 1, 0, 1});
  for (int i = 0; i < pool.rank; ++i) {
    const int input = static_cast<int>(x.sizes[i + 2]), output = static_cast<int>(y.sizes[i + 2]);
    checkedCount(Size{input} + pool.window[i]);
    if (pool.padding[i] >= pool.window[i] || Size{output - 1} * pool.step[i] - pool.padding[i] >= input) {
      refuse("a pooling window that holds only padding");
    }
    pooling.axes[i] = {input, output, pool.window[i], pool.padding[i], pool.step[i]};
  }
  return pooling;
}

Pooling::Operand pooledAt(const Tensor& tensor, Address address) {
  require(address != 0);
  Pooling::Operand operand{address, static_cast<int>(tensor.strides[0]), static_cast<int>(tensor.strides[1])};
  std::copy_n(&tensor.strides[2], tensor.rank - 2, operand.strides);
  return operand;
}

void forwardPool(cudnnHandle_t handle, const Pool* descriptor, const void* alpha, const Tensor* xTensor, Address x,
                 const void* beta, const Tensor* yTensor, Address y) {
  Pooling pooling = poolingOf(given(descriptor), described(xTensor), described(yTensor), alpha, beta);
  pooling.x = pooledAt(*xTensor, x);
  pooling.y = pooledAt(*yTensor, y);
  pooling.count = checkedCount(yTensor->elements());
  launchThreads(use(handle), kernelName("poolForward", xTensor->type), pooling.count, &pooling);
}

// An average needs neither x nor y.
void backwardPool(cudnnHandle_t handle, const Pool* descriptor, const void* alpha, const Tensor* yTensor, Address y,
                  const Tensor* dyTensor, Address dy, const Tensor* xTensor, Address x, const void* beta,
                  const Tensor* dxTensor, Address dx) {
  Pooling pooling = poolingOf(given(descriptor), described(dxTensor), described(dyTensor), alpha, beta);
  pooling.dx = pooledAt(*dxTensor, dx);
  pooling.dy = pooledAt(*dyTensor, dy);
  if (pooling.mode == CUDNN_POOLING_MAX || pooling.mode == CUDNN_POOLING_MAX_DETERMINISTIC) {
    pooling.x = pooledAt(describedLike(*dxTensor, xTensor), x);
    pooling.y = pooledAt(describedLike(*dyTensor, yTensor), y);
  }
  pooling.count = checkedCount(dxTensor->elements());
  launchThreads(use(handle), kernelName("poolBackward", dxTensor->type), pooling.count, &pooling);
}

}  // namespace

FERRY_DESCRIPTOR(Pooling, Pool)
FERRY_CALL(cudnnSetPoolingNdDescriptor, setPool)
FERRY_CALL(cudnnSetPooling2dDescriptor, setPool2d)
FERRY_CALL(cudnnGetPoolingNdDescriptor, getPool)
FERRY_CALL(cudnnGetPooling2dDescriptor, getPool2d)
FERRY_CALL(cudnnGetPoolingNdForwardOutputDim, getPooledSizes)
FERRY_CALL(cudnnGetPooling2dForwardOutputDim, getPooledSizes2d)
FERRY_CALL(cudnnPoolingForward, forwardPool)
FERRY_CALL(cudnnPoolingBackward, backwardPool)

}  // namespace ferry::cudnn::layers
