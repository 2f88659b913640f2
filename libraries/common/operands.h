// How the host describes matrices and factors to a kernel.
#pragma once

namespace ferry::libraries {

using Size = long;
using Address = unsigned long long;

// How many groups of `length` it takes to hold `count` things.
constexpr Size groupsOf(Size count, Size length) { return count / length + (count % length != 0); }

// Any of BLAS's layouts, vectors included, is a choice of strides. They count elements, and may be zero or negative.
struct Matrix {
  Address base;  // If indirect, of an array with one pointer for each batch.
  Size offset, rowStride, columnStride, batchStride;
  bool isIndirect, isConjugated;
};

constexpr Matrix transposed(Matrix matrix) {
  const Size rowStride = matrix.rowStride;
  matrix.rowStride = matrix.columnStride;
  matrix.columnStride = rowStride;
  return matrix;
}

constexpr Matrix conjugated(Matrix matrix) {
  matrix.isConjugated = !matrix.isConjugated;
  return matrix;
}

constexpr Matrix adjoint(const Matrix& matrix) { return conjugated(transposed(matrix)); }

// Of the type that the kernel computes in, unless it is an f16.
struct Scalar {
  Address address;  // Zero if the value is here.
  unsigned long long value[2];
  bool isHalf;
  bool isReal, isConjugated;  // For kernels that compute in complex numbers.
};

constexpr bool isKnownZero(const Scalar& scalar) { return !scalar.address && !scalar.value[0] && !scalar.value[1]; }

template <class T>
Scalar scalarWith(T value) {
  Scalar scalar{};
  __builtin_memcpy(scalar.value, &value, sizeof value);
  return scalar;
}

}  // namespace ferry::libraries
