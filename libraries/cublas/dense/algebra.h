// Triangular solves and factorisations on the device, of each matrix of a batch. They go a panel at a time, and
// products update the rest. Factors are stored as LAPACK stores them.
#pragma once

#include "libraries/cublas/dense/launch.h"

namespace ferry::cublas {

// With no base, there is no pivoting.
struct Pivots {
  Matrix vector;
  int bytes;
};

struct Algebra {
  const Queue& queue;
  Type type;
  Size batches = 1;

  // X, which is `order` by `columns`, holds the right-hand sides and gets the solution.
  void solveTriangular(Matrix a, Structure triangle, Size order, Matrix x, Size columns) const;

  // Each `info` is null, or gets an int for each batch: 0, or the position from 1 of the first pivot that failed.
  void findZeroOnDiagonal(const Matrix& a, Size order, Address info) const;
  void factorCholesky(Matrix a, cublasFillMode_t fill, Size order, Address info) const;
  void solveCholesky(const Matrix& factor, cublasFillMode_t fill, Size order, const Matrix& x, Size columns) const;

  void factorLu(const Matrix& a, Size rows, Size columns, const Pivots& pivots, Address info) const;
  void solveLu(const Matrix& factors, Size order, const Pivots& pivots, cublasOperation_t operation, const Matrix& x,
               Size columns) const;
  void interchangeRows(const Matrix& x, Size rows, Size columns, const Pivots& pivots, Size first, Size count,
                       Operation direction = Operation::Interchange) const;

  void factorQr(const Matrix& a, Size rows, Size columns, const Matrix& taus) const;
  // C = Q C, or Q* C, where Q is the product of `count` reflections.
  void reflect(const Matrix& vectors, const Matrix& taus, Size count, bool isAdjoint, const Matrix& c, Size rows,
               Size columns) const;
  // For no fewer rows than columns. A gets its QR factors, and the first rows of X the solution.
  void solveLeastSquares(const Matrix& a, Size rows, Size columns, const Matrix& x, Size sides, Address info) const;

  // As much of `from`, with its structure, as `to`'s structure holds.
  void copy(Size rows, Size columns, const Matrix& from, const Matrix& to, Structure fromStructure = {},
            Structure toStructure = {}) const;
  void setIdentity(Size rows, Size columns, const Matrix& to) const { copy(rows, columns, {}, to, kIdentity); }
  // C = alpha A B + beta C, where C is m by n.
  void multiply(int alpha, const Matrix& a, const Matrix& b, int beta, const Matrix& c, Size m, Size n, Size k,
                Structure cStructure = {}) const;
  void clearInfo(Address info) const;

 private:
  void factorPanel(const char* family, const Operands& panel) const;
};

}  // namespace ferry::cublas
