// C = alpha A B + beta C, and triangular solves.
#pragma once

#include "libraries/cublas/dense/kernels/access.h"

namespace ferry::cublas {

// BLAS reads neither A and B if alpha is zero, nor C if beta is. An empty product ignores alpha.
template <class Out>
struct ProductWriter {
  using W = Wide<Out>;

  FERRY_DEVICE explicit ProductWriter(const Operands& operands)
      : c(operands.c, operands),
        alpha(operands.k == 0 ? W{} : readScalar<W>(operands.alpha)),
        beta(readScalar<W>(operands.beta)),
        depth(alpha == W{} ? 0 : operands.k),
        structure(operands.cStructure) {}

  FERRY_DEVICE void write(Size row, Size column, W product) const {
    if (!structure.holds(row, column)) return;
    const bool isReal = row == column && structure.mirror == Mirror::Hermitian;
    const auto realIfDue = [&](W value) { return isReal ? W{parts(value).re} : value; };
    c.set(row, column, realIfDue(beta == W{} ? alpha * product : alpha * product + beta * realIfDue(c(row, column))));
  }

  View<Out> c;
  W alpha, beta;
  Size depth;
  Structure structure;
};

constexpr int kTileDepth = 16;
constexpr int kThreadTile = 4;  // A thread computes a square of C of this side.
constexpr int kThreadsPerSide = kTileSize / kThreadTile;
static_assert(kThreadsPerSide * kThreadsPerSide == kBlockThreads);

// The neighbouring elements that one thread takes from a tile, aligned for a vector load.
template <class W>
struct alignas(16) TileVector {
  W at[kThreadTile];
};

// Each row is padded, to avoid bank conflicts in shared memory.
template <class W>
using Tile = TileVector<W>[kTileDepth][kThreadsPerSide + 1];

// Moves kTileSize rows of A, or of B's transpose, to shared memory a tile at a time. Tiles are prefetched into
// registers, so that the next one loads while this one is multiplied.
template <class In, class W>
struct TileLoader {
  static constexpr int kShare = kTileSize * kTileDepth / kBlockThreads;

  FERRY_DEVICE TileLoader(View<In, W> matrix, Size firstRow, Size rows)
      : matrix(matrix), firstRow(firstRow), rows(rows) {
    bool down = matrix.runsDown();
    row = down ? threadIdx.x % kTileSize : threadIdx.x / kTileDepth;
    column = down ? threadIdx.x / kTileSize : threadIdx.x % kTileDepth;
    rowStep = down ? 0 : kBlockThreads / kTileDepth;
    columnStep = down ? kBlockThreads / kTileSize : 0;
  }

  FERRY_DEVICE void fetch(Size firstColumn, Size columns) {
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      Size r = firstRow + (row + i * rowStep), c = firstColumn + (column + i * columnStep);
      held[i] = r < rows && c < columns ? matrix(r, c) : W{};
    }
  }

  FERRY_DEVICE void store(Tile<W>& tile) const {
#pragma unroll
    for (int i = 0; i < kShare; ++i) {
      unsigned r = row + i * rowStep;
      tile[column + i * columnStep][r / kThreadTile].at[r % kThreadTile] = held[i];
    }
  }

  View<In, W> matrix;
  Size firstRow, rows;
  int row, column, rowStep, columnStep;
  W held[kShare];
};

template <class In, class Out>
FERRY_DEVICE void gemm(const Operands& operands) {
  using W = Wide<Out>;
  static FERRY_SHARED Tile<W> left, right;
  unsigned tilesDown = (operands.m + kTileSize - 1) / kTileSize;
  Size firstRow = Size{blockIdx.x % tilesDown} * kTileSize, firstColumn = Size{blockIdx.x / tilesDown} * kTileSize;
  if (firstRow != firstColumn && !operands.cStructure.holds(firstRow, firstColumn)) return;  // Outside a triangle.
  int down = threadIdx.x % kThreadsPerSide, across = threadIdx.x / kThreadsPerSide;
  ProductWriter<Out> result(operands);
  TileLoader<In, W> a({operands.a, operands}, firstRow, operands.m);
  TileLoader<In, W> b(View<In, W>(operands.b, operands).transposed(), firstColumn, operands.n);

  W sums[kThreadTile * kThreadTile] = {};
  a.fetch(0, result.depth);
  b.fetch(0, result.depth);
  for (Size done = 0; done < operands.k; done += kTileDepth) {
    a.store(left);
    b.store(right);
    __syncthreads();
    a.fetch(done + kTileDepth, result.depth);
    b.fetch(done + kTileDepth, result.depth);
#pragma unroll 4
    for (int k = 0; k < kTileDepth; ++k) {
      TileVector<W> x = left[k][down], y = right[k][across];
#pragma unroll
      for (int i = 0; i < kThreadTile * kThreadTile; ++i) {
        sums[i] = sums[i] + x.at[i % kThreadTile] * y.at[i / kThreadTile];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kThreadTile * kThreadTile; ++i) {
    Size r = firstRow + (down * kThreadTile + i % kThreadTile);
    Size c = firstColumn + (across * kThreadTile + i / kThreadTile);
    if (r < operands.m && c < operands.n) result.write(r, c, sums[i]);
  }
}

// The product for n = 1, where tiles would be nearly empty. Several threads share each row.
template <class In, class Out, bool kIsStructured = false>
FERRY_DEVICE void gemv(const Operands& operands) {
  using W = Wide<Out>;
  constexpr int kSlices = kBlockThreads / kGemvRows;
  static FERRY_SHARED W sums[kSlices][kGemvRows + 1];
  View<In, W> a(operands.a, operands), x(operands.b, operands);
  ProductWriter<Out> result(operands);
  int rowInBlock = a.runsDown() ? threadIdx.x % kGemvRows : threadIdx.x / kSlices;
  int slice = a.runsDown() ? threadIdx.x / kGemvRows : threadIdx.x % kSlices;
  Size row = Size{blockIdx.x} * kGemvRows + rowInBlock;

  W sum{};
  const Size depth = row < operands.m ? result.depth : 0;
  if constexpr (kIsStructured) {
    const Structure structure = operands.aStructure;
    const Size mirrored = structure.mirror == Mirror::Zero ? 0 : structure.below + structure.above;
    const Size first = row - (mirrored ? mirrored : structure.below),
               last = row + (mirrored ? mirrored : structure.above);
#pragma unroll 1
    for (Size k = (first > 0 ? first : 0) + slice; k < depth && k <= last; k += kSlices)
      sum = sum + a(row, k, structure) * x(k, 0);
  } else {
#pragma unroll 4
    for (Size k = slice; k < depth; k += kSlices) sum = sum + a(row, k) * x(k, 0);
  }
  sums[slice][rowInBlock] = sum;
  __syncthreads();
  if (slice != 0 || row >= operands.m) return;
  for (int other = 1; other < kSlices; ++other) sum = sum + sums[other][rowInBlock];
  result.write(row, 0, sum);
}

// Solves A X = C in place, where A is lower triangular and small. A thread takes one column, and holds a few of its
// rows in registers at a time.
template <class T>
FERRY_DEVICE void solve(const Operands& operands) {
  constexpr int kHeld = 8;
  static FERRY_SHARED T triangle[kTriangleSize][kTriangleSize];
  View<T> a(operands.a, operands), x(operands.c, operands);
  const bool hasFactors = operands.operation == Operation::SolveWithFactors,
             isUnit = operands.aStructure.hasUnitDiagonal;
  const int rows = operands.m;
#pragma unroll 2
  for (int i = threadIdx.x; i < kTriangleSize * kTriangleSize; i += kBlockThreads) {
    const int r = i / kTriangleSize, c = i % kTriangleSize;
    if (c > r) continue;
    triangle[r][c] = r >= rows              ? T{1}
                     : c == r && hasFactors ? View<T>(operands.b, operands)(r, 0)
                                            : a(r, c, operands.aStructure);
  }
  __syncthreads();
  const Size column = Size{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (column >= operands.n) return;
#pragma unroll 1
  for (int first = 0; first < rows; first += kHeld) {
    T held[kHeld];
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held[i] = first + i < rows ? x(first + i, column) : T{};
#pragma unroll 4
    for (int c = 0; c < first; ++c) {
      const T solved = x(c, column);
#pragma unroll
      for (int i = 0; i < kHeld; ++i) held[i] = held[i] - triangle[first + i][c] * solved;
    }
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      const T* row = &triangle[first + i][first];
#pragma unroll
      for (int c = 0; c < i; ++c) held[i] = held[i] - row[c] * held[c];
      if (!isUnit) held[i] = hasFactors ? held[i] * row[i] : held[i] / row[i];
      if (first + i < rows) x.set(first + i, column, held[i]);
    }
  }
}

}  // namespace ferry::cublas
