// Conversions between formats, and sorting.
#include "libraries/cusparse/lists.h"

namespace ferry::cusparse {
namespace {

// Only the outer indices change, so the matrix may as well have one column.
template <cusparseFormat_t kFrom, cusparseFormat_t kTo>
void convertRows(Handle handle, Address from, int entries, int rows, Address to, cusparseIndexBase_t base) {
  const Launcher launcher(handle);
  const Sparse source = sparseOf(kFrom, rows, 1, entries, {from}, {}, {}, base);
  require(entries == 0 || (from && to));
  const Sizes keys(launcher, entries);
  listKeys(launcher, source, keys.address());
  writeIndices(launcher, keys.address(), sparseOf(kTo, rows, 1, entries, {to}, {}, {}, base));
}

// Gives the target, which is by rows, the source's entries in order. They may be one matrix.
void sortInto(const Launcher& launcher, const Sparse& source, const Sparse& target) {
  requireIndices(source);
  const Sizes keys(launcher, source.entries);
  listKeys(launcher, source, keys.address());
  const Sorted sorted(launcher, keys.address(), source.entries);
  writeIndices(launcher, sorted.keys(), target);
  if (target.values.base) sorted.reorder(source.values.base, target.values);
}

void csrToCsc(Handle handle, int rows, int columns, int entries, Address values, Address offsets, Address indices,
              Address newValues, Address newOffsets, Address newIndices, Type type, cusparseAction_t action,
              cusparseIndexBase_t base) {
  const bool movesValues = action == CUSPARSE_ACTION_NUMERIC;
  require(movesValues ? entries == 0 || (values && newValues) : action == CUSPARSE_ACTION_SYMBOLIC);
  const Sparse target = sparseOf(kCsr, columns, rows, entries, {newOffsets}, {newIndices},
                                 valuesAt(movesValues ? newValues : 0, type), base);
  requireIndices(target);
  sortInto(Launcher(handle),
           transposed(sparseOf(kCsr, rows, columns, entries, {offsets}, {indices}, valuesAt(values, type), base)),
           target);
}

// A sort moves the permutation as it would move values.
void sortCsr(Handle handle, int rows, int columns, int entries, cusparseMatDescr_t descriptor, Address offsets,
             Address indices, Address permutation) {
  const Sparse matrix = csrOf(descriptor, rows, columns, entries, offsets, indices, valuesAt(permutation, CUDA_R_32I));
  Sparse target = matrix;
  target.outer = {};
  sortInto(Launcher(handle), matrix, target);
}

void sortCsc(Handle handle, int rows, int columns, int entries, cusparseMatDescr_t descriptor, Address offsets,
             Address indices, Address permutation) {
  sortCsr(handle, /*rows=*/columns, /*columns=*/rows, entries, descriptor, offsets, indices, permutation);
}

// The call does not say where indices start. One more row and column make room for either base.
void sortCoo(Handle handle, int rows, int columns, int entries, Address outer, Address inner, Address permutation) {
  require(rows >= 0 && columns >= 0);
  const Sparse matrix = sparseOf(kCoo, rows + Size{1}, columns + Size{1}, entries, {outer}, {inner},
                                 valuesAt(permutation, CUDA_R_32I), CUSPARSE_INDEX_BASE_ZERO);
  sortInto(Launcher(handle), matrix, matrix);
}

void sortCooByColumns(Handle handle, int rows, int columns, int entries, Address rowIndices, Address columnIndices,
                      Address permutation) {
  sortCoo(handle, /*rows=*/columns, /*columns=*/rows, entries, columnIndices, rowIndices, permutation);
}

void identityPermutation(Handle handle, int length, Address permutation) {
  require(length == 0 || (length > 0 && permutation));
  const ListPass pass{.newOrder = permutation, .count = length};
  Launcher(handle).arrange("enumerate", length, &pass);
}

void requireAlike(SpMat sparse, DnMat dense) {
  require(given(sparse).view.rows == given(dense).view.rows && sparse->view.columns == dense->view.columns);
  require(sparse->type == dense->type, Cause::NotSupported);
  refuseBatches({sparse->batches, dense->batches});
}

Listing entriesOf(SpMat sparse, DnMat dense) {
  requireAlike(sparse, dense);
  return {.sparse = viewOf(sparse), .dense = viewOf(dense)};
}

void gather(Handle handle, DnMat dense, SpMat sparse) {
  const Listing listing = entriesOf(sparse, dense);
  Launcher(handle).arrange("fromDense", listing.sparse.entries, &listing);
}

void scatter(Handle handle, SpMat sparse, DnMat dense) {
  const Listing listing = entriesOf(sparse, dense);
  Launcher(handle).arrange("toDense", listing.sparse.entries, &listing);
}

void sparseToDense(Handle handle, SpMat sparse, DnMat dense) {
  CUstream stream = use(handle).stream;
  const Dense whole = entriesOf(sparse, dense).dense;
  const Dense view = dense->order == CUSPARSE_ORDER_ROW ? whole : transposed(whole);
  const Size bytes = view.values.bytes;
  if (view.rows && view.columns)
    check(cuMemsetD2D8Async(view.values.base, view.rowStride * bytes, 0, view.columns * bytes, view.rows, stream));
  scatter(handle, sparse, dense);
}

// The analysis gives the number of entries, and where each row's start.
template <bool kIsAnalysis>
void denseToSparse(Handle handle, DnMat dense, SpMat sparse) {
  requireAlike(sparse, dense);
  const Launcher launcher(handle, computeTypeFor(dense->type));
  const Dense source = sparse->view.isByColumns ? transposed(viewOf(dense)) : viewOf(dense);
  requireKeysFit(source.rows, source.columns);
  const Size elements = source.rows * source.columns, chunks = groupsOf(elements, kChunk);
  const Sizes starts(launcher, chunks + 1);
  Listing listing{.dense = source, .starts = starts.address(), .count = elements};
  launcher.compute("listNonzeros", chunks, &listing);
  const Size entries = scan(launcher, listing.starts, chunks);
  if (kIsAnalysis) sparse->view.entries = entries;
  require(sparse->view.entries == entries);
  Sparse target = byRows(sparse->view);
  if (kIsAnalysis) target.inner = {}, target.outer = target.isCompressed ? target.outer : Indices{};
  const Sizes keys(launcher, entries);
  listing.keys = keys.address();
  launcher.compute("listNonzeros", entries ? chunks : 0, &listing);
  writeIndices(launcher, listing.keys, target);
  if (!kIsAnalysis) gather(handle, dense, sparse);
}

}  // namespace

FERRY_CALL(Xcoo2csr, convertRows<kCoo, kCsr>)
FERRY_CALL(Xcsr2coo, convertRows<kCsr, kCoo>)
FERRY_CALL(Csr2cscEx2, csrToCsc)
FERRY_CALL(Csr2cscEx2_bufferSize, Query<int, int, int, Address, Address, Address, Address, Address, Address, Type,
                                        cusparseAction_t, cusparseIndexBase_t, int>::bytes)

using SortQuery = Query<int, int, int, Address, Address>;
FERRY_CALL(Xcsrsort, sortCsr)
FERRY_CALL(Xcscsort, sortCsc)
FERRY_CALL(XcoosortByRow, sortCoo)
FERRY_CALL(XcoosortByColumn, sortCooByColumns)
FERRY_CALL(Xcsrsort_bufferSizeExt, SortQuery::bytes)
FERRY_CALL(Xcscsort_bufferSizeExt, SortQuery::bytes)
FERRY_CALL(Xcoosort_bufferSizeExt, SortQuery::bytes)
FERRY_CALL(CreateIdentityPermutation, identityPermutation)

FERRY_CALL(Gather, gather)
FERRY_CALL(Scatter, scatter)
FERRY_CALL(SparseToDense, sparseToDense)
FERRY_CALL(SparseToDense_bufferSize, Query<SpMat, DnMat, int>::bytes)
FERRY_CALL(DenseToSparse_analysis, denseToSparse<true>)
FERRY_CALL(DenseToSparse_convert, denseToSparse<false>)
FERRY_CALL(DenseToSparse_bufferSize, Query<DnMat, SpMat, int>::bytes)

}  // namespace ferry::cusparse
