// What the host passes to the kernels of Jacobi's method. A block of one warp takes a matrix.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::cusolver {

using namespace libraries;

constexpr int kLargestJacobi = 32;

// A is `rows` by `columns`, and no wider than it is tall. Vectors that are not wanted have no base.
struct SmallProblems {
  Matrix a, values, left, right;
  int rows, columns;
  Address info;
};

}  // namespace ferry::cusolver
