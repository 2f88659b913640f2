// Descriptors of matrices, and the kernels' views of them.
#pragma once

#include "libraries/cusparse/launcher.h"

struct cusparseSpMatDescr {
  ferry::cusparse::Sparse view;
  cudaDataType type;
  int batches = 1;
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
};

struct cusparseDnMatDescr {
  ferry::cusparse::Dense view;
  cudaDataType type;
  cusparseOrder_t order;
  int batches = 1;
};

namespace ferry::cusparse {

using SpMat = cusparseSpMatDescr_t;
using DnMat = cusparseDnMatDescr_t;

constexpr cusparseFormat_t kCsr = CUSPARSE_FORMAT_CSR, kCsc = CUSPARSE_FORMAT_CSC, kCoo = CUSPARSE_FORMAT_COO;
constexpr Operation kAsItIs = CUSPARSE_OPERATION_NON_TRANSPOSE;

// Any array may be null.
Sparse sparseOf(cusparseFormat_t format, Size rows, Size columns, Size entries, Indices outer, Indices inner,
                Values values, cusparseIndexBase_t base);

Sparse transposed(Sparse matrix);
Dense transposed(Dense matrix);
// A matrix by columns as the one by rows that has the same arrays.
inline Sparse byRows(const Sparse& matrix) { return matrix.isByColumns ? transposed(matrix) : matrix; }

// op(A), of a matrix that has the arrays that its size needs. If it is no batch, it serves every member of one.
Sparse viewOf(SpMat matrix, Operation operation = kAsItIs);
Dense viewOf(DnMat matrix, Operation operation = kAsItIs);
void requireIndices(const Sparse& matrix);

// For the calls that have no batched form.
void refuseBatches(std::initializer_list<int> counts);

}  // namespace ferry::cusparse
