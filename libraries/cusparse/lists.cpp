#include "libraries/cusparse/lists.h"

#include <algorithm>

namespace ferry::cusparse {
namespace {

void scanInPlace(const Launcher& launcher, Address values, Size count) {
  const Size chunks = groupsOf(count, kChunk);
  const Sizes starts(launcher, chunks > 1 ? chunks : 0);
  const ListPass pass{.values = values, .starts = starts.address(), .count = count};
  if (chunks > 1) {
    launcher.arrange("sumChunks", chunks, &pass);
    scanInPlace(launcher, pass.starts, chunks);
  }
  launcher.arrange("scanChunks", chunks, &pass);
}

}  // namespace

Size scan(const Launcher& launcher, Address counts, Size count) {
  scanInPlace(launcher, counts, count + 1);
  return launcher.sizeAt(counts, count);
}

void requireKeysFit(Size rows, Size columns) {
  if (Size keys = 0; __builtin_mul_overflow(rows, columns, &keys))
    refuse("reordering a sparse matrix of 2^63 elements");
}

void listKeys(const Launcher& launcher, const Sparse& matrix, Address keys) {
  requireKeysFit(matrix.rows, matrix.columns);
  const Listing listing{.sparse = matrix, .keys = keys};
  launcher.arrange("listKeys", matrix.entries, &listing);
}

void writeIndices(const Launcher& launcher, Address sortedKeys, const Sparse& matrix) {
  const bool hasOffsets = matrix.isCompressed && matrix.outer.base;
  require(!hasOffsets || matrix.outer.isWide || matrix.entries < INT32_MAX, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
  const Listing listing{.sparse = matrix, .keys = sortedKeys};
  launcher.arrange("writeIndices", std::max(matrix.entries, hasOffsets ? matrix.rows + 1 : 0), &listing);
}

Sorted::Sorted(const Launcher& launcher, Address keys, Size count)
    : launcher_(launcher), count_(count), memory_(launcher, 3 * count), keys_(keys) {
  const auto spare = [&](Size index) { return memory_.address() + index * count * sizeof(Size); };
  ListPass pass{.newKeys = spare(0), .newOrder = spare(1), .count = count, .run = 1};
  do {
    pass.keys = keys_, pass.order = order_;
    launcher.arrange("mergeRuns", count, &pass);
    keys_ = pass.newKeys, order_ = pass.newOrder;
    pass.newKeys = pass.keys, pass.newOrder = pass.order ? pass.order : spare(2);
  } while ((pass.run *= 2) < count);
}

void Sorted::reorder(Address from, const Values& to) const {
  const size_t savedBytes = from == to.base ? bytesOf({count_, to.bytes}) : 0;
  const Scratch saved(launcher_.stream(), savedBytes);
  if (savedBytes) check(cuMemcpyDtoDAsync(saved.address(), from, savedBytes, launcher_.stream()));
  const ListPass pass{.order = order_, .values = savedBytes ? saved.address() : from, .newValues = to, .count = count_};
  launcher_.arrange("reorder", count_, &pass);
}

Sparse csrOf(cusparseMatDescr_t descriptor, int rows, int columns, int entries, Address offsets, Address indices,
             Values values) {
  require(given(descriptor).kind == CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  const Sparse matrix =
      sparseOf(CUSPARSE_FORMAT_CSR, rows, columns, entries, {offsets}, {indices}, values, descriptor->indexBase);
  requireIndices(matrix);
  return matrix;
}

}  // namespace ferry::cusparse
