// Tensor descriptors, and the types of their elements.
#pragma once

#include <array>

#include "libraries/cudnn/entry.h"

namespace ferry::cudnn {

constexpr int kMostDimensions = 8;

// Sizes are in the order N, C and then the spatial ones, whatever the layout. Strides count elements.
struct Tensor {
  cudnnDataType_t type;
  int rank;  // Zero until it is set.
  std::array<int64_t, kMostDimensions> sizes, strides;

  int64_t elements() const;
  // From the first element to the end of the last, in elements.
  int64_t span() const;
  bool hasShapeOf(const Tensor& other) const { return rank == other.rank && sizes == other.sizes; }
  // Whether it has no gaps, and its last dimension varies fastest.
  bool isRowMajor() const;
};

// One with no gaps. Refuses the vectorised format.
Tensor packedTensor(cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* sizes);

// Checks that a descriptor has been set.
const Tensor& described(const Tensor* tensor);

// Refuses the vectorised types, and those of under a byte.
size_t bytesOf(cudnnDataType_t type);

// "f16", "bf16", "f32" or "f64", as the kernels' names have them. Refuses any other type.
const char* floatName(cudnnDataType_t type);

// What a type is computed in, and what its scaling factors are given in.
constexpr cudnnDataType_t wideType(cudnnDataType_t type) { return type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT; }

// Reads alpha or beta, which is on the host, for tensors of `type`.
double factorAt(const void* factor, cudnnDataType_t type);

}  // namespace ferry::cudnn
