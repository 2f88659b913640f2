#include <algorithm>
#include <utility>

#include "libraries/cusparse/descriptors.h"

namespace ferry::cusparse {
namespace {

template <class View>
View after(View view, Operation operation) {
  require(operation >= CUSPARSE_OPERATION_NON_TRANSPOSE && operation <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
  view.values.isConjugated = operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
  return operation == CUSPARSE_OPERATION_NON_TRANSPOSE ? view : transposed(view);
}

}  // namespace

Sparse sparseOf(cusparseFormat_t format, Size rows, Size columns, Size entries, Indices outer, Indices inner,
                Values values, cusparseIndexBase_t base) {
  require(rows >= 0 && columns >= 0 && entries >= 0 && (entries == 0 || (rows > 0 && columns > 0)));
  require(base == CUSPARSE_INDEX_BASE_ZERO || base == CUSPARSE_INDEX_BASE_ONE);
  return {
      values, rows, columns, entries, outer, inner, base, format != CUSPARSE_FORMAT_COO, format == CUSPARSE_FORMAT_CSC};
}

Sparse transposed(Sparse matrix) {
  std::swap(matrix.rows, matrix.columns);
  matrix.isByColumns = !matrix.isByColumns;
  return matrix;
}

Dense transposed(Dense matrix) {
  std::swap(matrix.rows, matrix.columns);
  std::swap(matrix.rowStride, matrix.columnStride);
  return matrix;
}

// A vector has no outer indices.
void requireIndices(const Sparse& matrix) {
  require(matrix.entries == 0 ||
          (matrix.inner.base && (matrix.outer.base || (!matrix.isCompressed && matrix.outerCount() == 1))));
}

Sparse viewOf(SpMat matrix, Operation operation) {
  Sparse view = given(matrix).view;
  requireIndices(view);
  require(view.values.base || view.entries == 0);
  if (view.entries == 0) view.outer = {};
  if (matrix->batches == 1) view.outerBatchStride = view.entryBatchStride = 0;
  return after(view, operation);
}

Dense viewOf(DnMat matrix, Operation operation) {
  Dense view = given(matrix).view;
  require(view.values.base || view.rows == 0 || view.columns == 0);
  if (matrix->batches == 1) view.batchStride = 0;
  return after(view, operation);
}

void refuseBatches(std::initializer_list<int> counts) {
  if (std::max(counts) > 1) refuse("a batch in a cuSPARSE call other than SpMM or SDDMM");
}

}  // namespace ferry::cusparse
