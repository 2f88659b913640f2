// How a kernel reads its Operands.
#pragma once

#include "libraries/common/kernels/access.h"
#include "libraries/cublas/dense/operands.h"

namespace ferry::cublas {

// This block's batch of a Matrix, whose elements are read as W.
template <class T, class W = Wide<T>>
struct View {
  FERRY_DEVICE View(const Matrix& matrix, const Operands& operands)
      : origin(originOf<T>(matrix, operands.firstBatch + blockIdx.y)),
        rowStride(matrix.rowStride),
        columnStride(matrix.columnStride),
        isConjugated(matrix.isConjugated) {}

  FERRY_DEVICE T& at(Size row, Size column) const { return origin[row * rowStride + column * columnStride]; }
  FERRY_DEVICE W operator()(Size row, Size column) const {
    return conjugateIf(isConjugated, static_cast<W>(at(row, column)));
  }
  FERRY_DEVICE void set(Size row, Size column, W value) const { at(row, column) = static_cast<T>(value); }

  FERRY_DEVICE W operator()(Size row, Size column, const Structure& structure) const {
    const bool isHermitian = structure.mirror == Mirror::Hermitian, isStored = structure.holds(row, column);
    if (row == column && structure.hasUnitDiagonal) return W{1};
    if (!isStored && (structure.mirror == Mirror::Zero || !structure.holds(column, row))) return W{};
    const W value = (*this)(isStored ? row : column, isStored ? column : row);
    return isHermitian && row == column ? W{parts(value).re} : conjugateIf(isHermitian && !isStored, value);
  }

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

}  // namespace ferry::cublas
