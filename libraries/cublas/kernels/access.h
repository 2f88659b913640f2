// How a kernel reads its Operands.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#include "libraries/common/kernels/numbers.h"
#include "libraries/cublas/operands.h"

namespace ferry::cublas {

using namespace libraries;

// Going through the address space makes accesses global ones, not generic.
template <class T>
FERRY_DEVICE T* globalPointer(Address address) {
  return (T*)reinterpret_cast<__attribute__((address_space(1))) char*>(address);
}

// This block's batch of a Matrix, whose elements are read as W.
template <class T, class W = Wide<T>>
struct View {
  FERRY_DEVICE View(const Matrix& matrix, const Operands& operands)
      : rowStride(matrix.rowStride), columnStride(matrix.columnStride), isConjugated(matrix.isConjugated) {
    Size batch = operands.firstBatch + blockIdx.y;
    Address base = matrix.base;
    if (matrix.isIndirect) base = globalPointer<Address>(base)[batch];
    origin = globalPointer<T>(base) + matrix.offset + batch * matrix.batchStride;
  }

  FERRY_DEVICE T& at(Size row, Size column) const { return origin[row * rowStride + column * columnStride]; }
  FERRY_DEVICE W operator()(Size row, Size column) const {
    return conjugateIf(isConjugated, static_cast<W>(at(row, column)));
  }
  FERRY_DEVICE void set(Size row, Size column, W value) const { at(row, column) = static_cast<T>(value); }

  // Whether neighbouring threads should take neighbouring rows.
  FERRY_DEVICE bool runsDown() const { return rowStride == 1 || rowStride == -1; }

  FERRY_DEVICE View transposed() const {
    View result = *this;
    result.rowStride = columnStride;
    result.columnStride = rowStride;
    return result;
  }

  T* origin;
  Size rowStride, columnStride;
  bool isConjugated;
};

template <class T>
FERRY_DEVICE T readScalarAs(const Scalar& scalar) {
  unsigned long long words[] = {scalar.value[0], scalar.value[1]};
  asm("" : "+l"(words[0]), "+l"(words[1]));  // Or the two reads become one, through a generic pointer to a local copy.
  T value;
  __builtin_memcpy(&value, words, sizeof value);
  if (scalar.address) value = *globalPointer<T>(scalar.address);
  return value;
}

template <class W>
FERRY_DEVICE W readScalar(const Scalar& scalar) {
  if constexpr (__is_same(W, float)) {
    if (scalar.isHalf) return readScalarAs<f16>(scalar);
  }
  return readScalarAs<W>(scalar);
}

}  // namespace ferry::cublas
