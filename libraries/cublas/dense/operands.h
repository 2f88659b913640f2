// What the host passes to the kernels. Each takes one Operands, and runs once for each batch in the grid's y.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::cublas {

using namespace libraries;

constexpr int kBlockThreads = 256;
constexpr int kTileSize = 64;      // A block of `gemm` computes a square of C of this side.
constexpr int kGemvRows = 16;      // A block of `gemv` computes this many elements.
constexpr int kTriangleSize = 32;  // The most rows that `solve` takes.
constexpr int kPanelWidth = kTriangleSize, kMostPanelThreads = 1024;
constexpr int kPartialBytes = 32;  // What a block of `reduce` leaves for the second pass, at most.

enum class Operation : int {
  // `map`
  Sum,       // c = alpha a + beta b, where a term whose factor is zero is not read
  Scale,     // c = alpha a
  Multiply,  // c = a b, element by element
  Copy,      // c = a
  Swap,      // a, b = b, a
  Rotate,    // a, b = alpha a + beta b, alpha b - beta a
  Expand,    // c = a as its structure has it, wherever c's structure holds an element
  Pack,      // b = the triangle of c that its structure holds, column after column
  Unpack,    // The reverse
  // `reduce`
  Dot,
  Norm,
  SumOfMagnitudes,
  FindLargest,
  FindSmallest,
  // `solve`
  Solve,
  SolveWithFactors,  // The vector b has the reciprocals of the diagonal
  // `permute`
  Interchange,
  InterchangeBack,
  InterchangeBesidePanel,  // But not in the columns that have those rows' numbers
};

// What the elements that are not stored are.
enum class Mirror : unsigned char { Zero, Symmetric, Hermitian };

// Which diagonals of a matrix are stored: a band, a triangle, or all.
struct Structure {
  static constexpr Size kAll = Size{1} << 61;

  Size below = kAll, above = kAll;
  Mirror mirror = Mirror::Zero;
  bool hasUnitDiagonal = false;

  constexpr bool holds(Size row, Size column) const { return row - column <= below && column - row <= above; }
  constexpr bool isFull() const { return below == kAll && above == kAll; }
  constexpr Structure transposed() const { return {above, below, mirror, hasUnitDiagonal}; }
};

constexpr Structure kIdentity{.below = -1, .above = -1, .hasUnitDiagonal = true};

struct Operands {
  Matrix a, b, c;
  Scalar alpha, beta;
  Size m, n, k;  // C is m by n.
  Size firstBatch;
  Operation operation;
  // For `reduce`. A grid of several blocks writes its partial results here; with k > 0, k of them are the input.
  Address partials;
  int indexBytes;  // Also of pivots.
  Structure aStructure, cStructure;
  // For the kernels of a factorisation: where their panel starts, and an int for each batch that tells of a failure.
  Size first;
  Address info;
};

}  // namespace ferry::cublas
