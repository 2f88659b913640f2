#include "libraries/cudnn/tensor.h"

#include <algorithm>
#include <climits>

#include "support/format.h"

namespace ferry::cudnn {
namespace {

// Far more than any device holds, and small enough that sizes in bytes cannot overflow.
constexpr double kMostElements = 0x1p48;

Tensor tensorWithoutStrides(cudnnDataType_t type, int rank, const int* sizes) {
  require(rank > 0 && sizes);
  require(rank <= kMostDimensions, Cause::NotSupported);
  bytesOf(type);
  Tensor tensor{type, rank};
  double elements = 1;
  for (int i = 0; i < rank; ++i) {
    require(sizes[i] > 0);
    tensor.sizes[i] = sizes[i];
    elements *= sizes[i];
  }
  require(elements <= kMostElements, Cause::NotSupported);
  return tensor;
}

void setTensorNd(Tensor* descriptor, cudnnDataType_t type, int rank, const int* sizes, const int* strides) {
  Tensor tensor = tensorWithoutStrides(type, rank, sizes);
  require(strides && std::all_of(strides, strides + rank, [](int stride) { return stride > 0; }));
  std::copy_n(strides, rank, tensor.strides.begin());
  for (int i = 0; i < rank; ++i) require(1.0 * sizes[i] * strides[i] <= kMostElements, Cause::NotSupported);
  given(descriptor) = tensor;
}

void setTensorNdEx(Tensor* descriptor, cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* sizes) {
  const Tensor tensor = packedTensor(format, type, rank, sizes);
  require(std::ranges::max(tensor.strides) <= INT_MAX, Cause::NotSupported);  // They are read back as ints.
  given(descriptor) = tensor;
}

void setTensor4d(Tensor* descriptor, cudnnTensorFormat_t format, cudnnDataType_t type, int n, int c, int h, int w) {
  setTensorNdEx(descriptor, format, type, 4, std::array{n, c, h, w}.data());
}

void setTensor4dEx(Tensor* descriptor, cudnnDataType_t type, int n, int c, int h, int w, int nStride, int cStride,
                   int hStride, int wStride) {
  setTensorNd(descriptor, type, 4, std::array{n, c, h, w}.data(),
              std::array{nStride, cStride, hStride, wStride}.data());
}

void getTensorNd(const Tensor* descriptor, int mostDimensions, cudnnDataType_t* type, int* rank, int* sizes,
                 int* strides) {
  const Tensor& tensor = given(descriptor);
  require(mostDimensions >= 0);
  giveIfAsked(type, tensor.type);
  giveIfAsked(rank, tensor.rank);
  const int count = std::min(mostDimensions, tensor.rank);
  if (sizes) std::copy_n(tensor.sizes.begin(), count, sizes);
  if (strides) std::copy_n(tensor.strides.begin(), count, strides);
}

void getTensor4d(const Tensor* descriptor, cudnnDataType_t* type, int* n, int* c, int* h, int* w, int* nStride,
                 int* cStride, int* hStride, int* wStride) {
  const Tensor& tensor = given(descriptor);
  require(tensor.rank <= 4);
  giveIfAsked(type, tensor.type);
  int *sizes[] = {n, c, h, w}, *strides[] = {nStride, cStride, hStride, wStride};
  for (int i = 0; i < 4; ++i) {
    giveIfAsked(sizes[i], i < tensor.rank ? tensor.sizes[i] : 1);
    giveIfAsked(strides[i], i < tensor.rank ? tensor.strides[i] : 1);
  }
}

void getTensorBytes(const Tensor* descriptor, size_t* bytes) {
  const Tensor& tensor = described(descriptor);
  given(bytes) = tensor.span() * bytesOf(tensor.type);
}

}  // namespace

int64_t Tensor::elements() const {
  int64_t product = 1;
  for (int i = 0; i < rank; ++i) product *= sizes[i];
  return product;
}

int64_t Tensor::span() const {
  int64_t last = 0;
  for (int i = 0; i < rank; ++i) last += (sizes[i] - 1) * strides[i];
  return last + 1;
}

bool Tensor::isRowMajor() const {
  int64_t stride = 1;
  for (int i = rank - 1; i >= 0; stride *= sizes[i--]) {
    if (sizes[i] > 1 && strides[i] != stride) return false;
  }
  return true;
}

Tensor packedTensor(cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* sizes) {
  if (upTo(CUDNN_TENSOR_NCHW_VECT_C, format) == CUDNN_TENSOR_NCHW_VECT_C) refuse("CUDNN_TENSOR_NCHW_VECT_C");
  Tensor tensor = tensorWithoutStrides(type, rank, sizes);
  int64_t stride = 1;
  auto place = [&](int dimension) {
    tensor.strides[dimension] = stride;
    stride *= sizes[dimension];
  };
  const bool isChannelsLast = format == CUDNN_TENSOR_NHWC && rank > 1;
  if (isChannelsLast) place(1);
  for (int i = rank - 1; i >= 0; --i) {
    if (i != 1 || !isChannelsLast) place(i);
  }
  return tensor;
}

const Tensor& described(const Tensor* tensor) {
  require(given(tensor).rank > 0);
  return *tensor;
}

size_t bytesOf(cudnnDataType_t type) {
  switch (upTo(CUDNN_DATA_FP4_E2M1, type)) {
    case CUDNN_DATA_DOUBLE:
    case CUDNN_DATA_INT64: return 8;
    case CUDNN_DATA_FLOAT:
    case CUDNN_DATA_INT32: return 4;
    case CUDNN_DATA_HALF:
    case CUDNN_DATA_BFLOAT16: return 2;
    case CUDNN_DATA_INT8:
    case CUDNN_DATA_UINT8:
    case CUDNN_DATA_FP8_E4M3:
    case CUDNN_DATA_FP8_E5M2:
    case CUDNN_DATA_FP8_E8M0: return 1;
    default: refuse(format("a tensor of cudnnDataType_t {}", static_cast<int>(type)));
  }
}

const char* floatName(cudnnDataType_t type) {
  switch (upTo(CUDNN_DATA_FP4_E2M1, type)) {
    case CUDNN_DATA_HALF: return "f16";
    case CUDNN_DATA_BFLOAT16: return "bf16";
    case CUDNN_DATA_FLOAT: return "f32";
    case CUDNN_DATA_DOUBLE: return "f64";
    default: refuse(format("computing with cudnnDataType_t {}", static_cast<int>(type)));
  }
}

double factorAt(const void* factor, cudnnDataType_t type) {
  if (type == CUDNN_DATA_DOUBLE) return given(static_cast<const double*>(factor));
  return given(static_cast<const float*>(factor));
}

FERRY_DESCRIPTOR(Tensor, Tensor)
FERRY_CALL(cudnnSetTensor4dDescriptor, setTensor4d)
FERRY_CALL(cudnnSetTensor4dDescriptorEx, setTensor4dEx)
FERRY_CALL(cudnnSetTensorNdDescriptor, setTensorNd)
FERRY_CALL(cudnnSetTensorNdDescriptorEx, setTensorNdEx)
FERRY_CALL(cudnnGetTensor4dDescriptor, getTensor4d)
FERRY_CALL(cudnnGetTensorNdDescriptor, getTensorNd)
FERRY_CALL(cudnnGetTensorSizeInBytes, getTensorBytes)

}  // namespace ferry::cudnn
