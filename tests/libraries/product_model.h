#pragma once

#include "tests/libraries/blas_model.h"

// alpha op(A) op(B) + beta C.
inline HostMatrix product(Number alpha, const HostMatrix& a, cublasOperation_t aOperation, const HostMatrix& b,
                          cublasOperation_t bOperation, Number beta, HostMatrix c) {
  for (int j = 0; j < c.columns; ++j) {
    for (int i = 0; i < c.rows; ++i) {
      Number sum;
      for (int k = 0; k < (aOperation == CUBLAS_OP_N ? a.columns : a.rows); ++k)
        sum += a(i, k, aOperation) * b(k, j, bOperation);
      c(i, j) = alpha * sum + beta * c(i, j);
    }
  }
  return c;
}
