// The parts of the factorisations that are not products. A *panel* is a few columns, from the diagonal down, and one
// block factors it. It is the operands' C, m by n, and starts at row and column `first` of the whole matrix.
#pragma once

#include "libraries/common/kernels/reductions.h"
#include "libraries/cublas/dense/kernels/access.h"

namespace ferry::cublas {

// Keeps the first failure of this batch. Only one thread may call it.
FERRY_DEVICE void reportFailure(const Operands& operands, Size position) {
  if (!operands.info) return;
  int& info = globalPointer<int>(operands.info)[operands.firstBatch + blockIdx.y];
  if (info == 0) info = operands.first + position + 1;
}

// Pivots are in B, and count the whole matrix's rows from 1. This calls `access` with one.
template <class Access>
FERRY_DEVICE auto withPivot(const Operands& operands, Size row, Access access) {
  if (operands.indexBytes == sizeof(Size)) return access(View<Size>(operands.b, operands).at(row, 0));
  return access(View<int>(operands.b, operands).at(row, 0));
}

// Interchanges each of the k rows from `first` with its pivot's. A thread takes one column.
template <class T>
FERRY_DEVICE void permute(const Operands& operands) {
  const View<T> c(operands.c, operands);
  const Size column = Size{blockIdx.x} * kBlockThreads + threadIdx.x;
  const bool isInPanel = column >= operands.first && column < operands.first + operands.k;
  if (column >= operands.n || (isInPanel && operands.operation == Operation::InterchangeBesidePanel)) return;
#pragma unroll 1
  for (Size step = 0; step < operands.k; ++step) {
    const Size row = operands.first + (operands.operation == Operation::InterchangeBack ? operands.k - 1 - step : step);
    const Size other = withPivot(operands, row, [](Size pivot) { return pivot - 1; });
    if (other == row || other < 0 || other >= operands.m) continue;
    const T kept = c.at(row, column);
    c.at(row, column) = c.at(other, column);
    c.at(other, column) = kept;
  }
}

template <class T>
FERRY_DEVICE void findZeroOnDiagonal(const Operands& operands) {
  const View<T> c(operands.c, operands);
  Size first = operands.m;
  for (Size i = threadIdx.x; i < first; i += kBlockThreads) first = c(i, i) == T{} ? i : first;
  first = acrossBlock(first, [](Size a, Size b) { return a < b ? a : b; });
  if (threadIdx.x == 0 && first < operands.m) reportFailure(operands, first);
}

// The lower triangle of a square panel, in shared memory. After a failure, what is left of the matrix means nothing.
template <class T>
FERRY_DEVICE void factorCholesky(const Operands& operands) {
  static FERRY_SHARED T square[kPanelWidth][kPanelWidth + 1];
  constexpr int kColumnsAtOnce = kBlockThreads / kPanelWidth;
  const View<T> c(operands.c, operands);
  const int order = operands.m, row = threadIdx.x % kPanelWidth, firstColumn = threadIdx.x / kPanelWidth;
  const int lastColumn = row < order ? row : -1;
  for (int column = firstColumn; column <= lastColumn; column += kColumnsAtOnce) square[row][column] = c(row, column);
#pragma unroll 1
  for (int j = 0; j < order; ++j) {
    __syncthreads();
    const Real<T> pivot = parts(square[j][j]).re;
    if (pivot <= 0) {  // As in NVIDIA's library, a NaN is no failure, and spreads.
      if (threadIdx.x == 0) reportFailure(operands, j);
      return;
    }
    if (j > lastColumn) continue;
    const Real<T> root = __builtin_elementwise_sqrt(pivot), reciprocal = 1 / root;
    const T factor = scaled(square[row][j], reciprocal);
    if (firstColumn == 0) c.set(row, j, row == j ? T{root} : factor);
    for (int column = j + 1 + firstColumn; column <= row; column += kColumnsAtOnce)
      square[row][column] = square[row][column] - factor * scaled(conjugate(square[column][j]), reciprocal);
  }
}

// The first of the largest.
template <class R>
struct Candidate {
  R magnitude;
  Size row;

  FERRY_DEVICE Candidate operator()(Candidate a, Candidate b) const {
    return a.magnitude > b.magnitude || (a.magnitude == b.magnitude && a.row < b.row) ? a : b;
  }
};

// In Crout's order, which reads the earlier columns and writes only the current one. Without a B there is no pivoting.
template <class T>
FERRY_DEVICE void factorLu(const Operands& operands) {
  using Best = Candidate<Real<T>>;
  static FERRY_SHARED T upper[kPanelWidth][kPanelWidth];
  const View<T> c(operands.c, operands);
  const auto reduced = [&](T value, Size row, int column, int depth) {
#pragma unroll 8
    for (int k = 0; k < depth; ++k) value = value - c.at(row, k) * upper[k][column];
    return value;
  };
  // A column is divided by its pivot as the next one is computed, which saves a trip through memory.
  const auto divide = [&](Size row, int j) {
    if (const T pivot = upper[j][j]; !(pivot == T{})) c.at(row, j) = c.at(row, j) / pivot;
  };
  const int column = threadIdx.x;
#pragma unroll 1
  for (int j = 0; j < operands.n; ++j) {
    Best best{-1, j};
    for (Size row = j + threadIdx.x; row < operands.m; row += blockDim.x) {
      if (j > 0) divide(row, j - 1);
      const Real<T> magnitude = sumOfParts(c.at(row, j) = reduced(c.at(row, j), row, j, j));
      if (magnitude > best.magnitude) best = {magnitude, row};
    }
    best = acrossBlock(best, Best{});
    const Size pivotRow = operands.b.base ? best.row : j;
    if (column < operands.n) {
      const T rising = c.at(pivotRow, column);
      c.at(pivotRow, column) = c.at(j, column);
      c.at(j, column) = upper[j][column] = rising;
    }
    __syncthreads();
    if (column > j && column < operands.n) c.at(j, column) = upper[j][column] = reduced(upper[j][column], j, column, j);
    if (threadIdx.x == 0) {
      if (operands.b.base)
        withPivot(operands, operands.first + j, [&](auto& stored) { stored = operands.first + pivotRow + 1; });
      if (upper[j][j] == T{}) reportFailure(operands, j);
    }
    __syncthreads();
  }
  for (Size row = operands.n + threadIdx.x; row < operands.m; row += blockDim.x) divide(row, operands.n - 1);
}

// Householder reflections I - tau v v*, with LAPACK's signs. The factors tau go to B.
template <class T>
FERRY_DEVICE void factorQr(const Operands& operands) {
  using R = Real<T>;
  const View<T> c(operands.c, operands);
#pragma unroll 1
  for (int j = 0; j < operands.n; ++j) {
    const Size firstRow = j + 1 + threadIdx.x;
    const T head = c.at(j, j);
    R largest = __builtin_elementwise_abs(parts(head).im);
    for (Size row = firstRow; row < operands.m; row += blockDim.x)
      largest = Greater()(largest, sumOfParts(c.at(row, j)));
    largest = acrossBlock(largest, Greater());
    if (largest == 0) {
      if (threadIdx.x == 0) View<T>(operands.b, operands).set(j, 0, T{});
      continue;
    }
    // In units of the largest element, so that the squares neither overflow nor vanish.
    const T unit{Greater()(largest, sumOfParts(head))};
    R squares = threadIdx.x == 0 ? squaredMagnitude(head / unit) : 0;
    for (Size row = firstRow; row < operands.m; row += blockDim.x) squares += squaredMagnitude(c.at(row, j) / unit);
    const R norm = parts(unit).re * __builtin_elementwise_sqrt(acrossBlock(squares, Plus()));
    const T image{-__builtin_elementwise_copysign(norm, parts(head).re)}, factor = (image - head) / image;
    for (Size row = firstRow; row < operands.m; row += blockDim.x) c.at(row, j) = c.at(row, j) / (head - image);
    if (threadIdx.x == 0) {
      c.at(j, j) = image;
      View<T>(operands.b, operands).set(j, 0, factor);
    }
    __syncthreads();
    // A warp reflects each later column.
    const Size laneRow = j + threadIdx.x % kWarpLanes;
    const auto vector = [&](Size row) { return row == j ? T{1} : c.at(row, j); };
    for (int column = j + 1 + threadIdx.x / kWarpLanes; column < operands.n; column += blockDim.x / kWarpLanes) {
      T dot{};
      for (Size row = laneRow; row < operands.m; row += kWarpLanes)
        dot = dot + conjugate(vector(row)) * c.at(row, column);
      dot = conjugate(factor) * acrossLanes(dot, Plus());
      for (Size row = laneRow; row < operands.m; row += kWarpLanes)
        c.at(row, column) = c.at(row, column) - dot * vector(row);
    }
    __syncthreads();
  }
}

}  // namespace ferry::cublas
