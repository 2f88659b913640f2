// What the host passes to the kernels. Each takes one Operands, and runs once for each batch in the grid's y.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::cublas {

using namespace libraries;

constexpr int kBlockThreads = 256;
constexpr int kTileSize = 64;      // A block of `gemm` computes a square of C of this side.
constexpr int kGemvRows = 16;      // A block of `gemv` computes this many elements.
constexpr int kTriangleSize = 32;  // The most rows that `solve` takes.
constexpr int kPartialBytes = 32;  // What a block of `reduce` leaves for the second pass, at most.

enum class Operation : int {
  // `map`
  Sum,       // c = alpha a + beta b, where a term whose factor is zero is not read
  Scale,     // c = alpha a
  Multiply,  // c = a b, element by element
  Copy,      // c = a
  Swap,      // a, b = b, a
  Rotate,    // a, b = alpha a + beta b, alpha b - beta a
  // `reduce`
  Dot,
  Norm,
  SumOfMagnitudes,
  FindLargest,
  FindSmallest,
  // `solve`
  Solve,
  SolveWithUnitDiagonal,
};

struct Operands {
  Matrix a, b, c;
  Scalar alpha, beta;
  Size m, n, k;  // C is m by n.
  Size firstBatch;
  Operation operation;
  // For `reduce`. A grid of several blocks writes its partial results here; with k > 0, k of them are the input.
  Address partials;
  int indexBytes;
};

}  // namespace ferry::cublas
