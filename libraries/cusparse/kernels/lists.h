// Lists of entries: how they are made from matrices, sorted, and written back.
#pragma once

#include "libraries/cusparse/kernels/access.h"

namespace ferry::cusparse {

// Calls `visit` with each of this thread's kChunk things.
template <class Visit>
FERRY_DEVICE void forChunk(Size count, Visit visit) {
  const Size first = threadNumber() * kChunk, end = first + kChunk < count ? first + kChunk : count;
#pragma unroll 1
  for (Size i = first; i < end; ++i) visit(i);
}

// The two halves of an exclusive scan of `values`, between which the chunks' `starts` are scanned.
FERRY_DEVICE void sumChunks(const ListPass& pass) {
  Size sum = 0;
  forChunk(pass.count, [&](Size i) { sum += sizeAt(pass.values, i); });
  if (threadNumber() * kChunk < pass.count) sizeAt(pass.starts, threadNumber()) = sum;
}

FERRY_DEVICE void scanChunks(const ListPass& pass) {
  if (threadNumber() * kChunk >= pass.count) return;
  Size sum = pass.starts ? sizeAt(pass.starts, threadNumber()) : 0;
  forChunk(pass.count, [&](Size i) {
    const Size own = sizeAt(pass.values, i);
    sizeAt(pass.values, i) = sum;
    sum += own;
  });
}

// Merges pairs of sorted runs, stably. A key's rank is its place in its own run plus that in the other.
FERRY_DEVICE void mergeRuns(const ListPass& pass) {
  const Size i = threadNumber();
  if (i >= pass.count) return;
  const Size key = sizeAt(pass.keys, i), own = i & -pass.run, other = own ^ pass.run;
  const Size length = pass.count - other < pass.run ? pass.count - other : pass.run;
  const Size rank = i - (i & pass.run) +
                    partitionPoint(length, [&](Size k) { return sizeAt(pass.keys, other + k) < key + (other < own); });
  sizeAt(pass.newKeys, rank) = key;
  sizeAt(pass.newOrder, rank) = pass.order ? sizeAt(pass.order, i) : i;
}

FERRY_DEVICE void reorder(const ListPass& pass) {
  const Size i = threadNumber();
  if (i < pass.count) move(pass.values, sizeAt(pass.order, i), pass.newValues, i);
}

FERRY_DEVICE bool isFirstOfItsKey(const ListPass& pass, Size i) {
  return i == 0 || sizeAt(pass.keys, i) != sizeAt(pass.keys, i - 1);
}

FERRY_DEVICE void markFirsts(const ListPass& pass) {
  const Size i = threadNumber();
  if (i < pass.count) sizeAt(pass.starts, i) = isFirstOfItsKey(pass, i);
}

// Adds the values of equal keys, in their first order.
template <class W>
FERRY_DEVICE void sumEquals(const ListPass& pass) {
  const Size first = threadNumber();
  if (first >= pass.count || !isFirstOfItsKey(pass, first)) return;
  const Size key = sizeAt(pass.keys, first), rank = sizeAt(pass.starts, first);
  W sum{};
  for (Size i = first; i < pass.count && sizeAt(pass.keys, i) == key; ++i)
    sum = sum + globalPointer<W>(pass.values)[sizeAt(pass.order, i)];
  sizeAt(pass.newKeys, rank) = key;
  write(pass.newValues, rank, sum);
}

FERRY_DEVICE void listKeys(const Listing& listing) {
  const Size entry = threadNumber();
  if (entry >= listing.sparse.entries) return;
  const auto [row, column] = Entries{listing.sparse}.placeOf(entry);
  sizeAt(listing.keys, entry) = row * listing.sparse.columns + column;
}

template <class W>
FERRY_DEVICE void listValues(const Listing& listing) {
  const Size entry = threadNumber();
  if (entry >= listing.sparse.entries) return;
  globalPointer<W>(listing.values)[entry] = readScalar<W>(listing.factor) * Entries{listing.sparse}.value<W>(entry);
}

// Each entry of A meets a row of B.
FERRY_DEVICE void countProducts(const Listing& listing) {
  const Size entry = threadNumber();
  if (entry >= listing.sparse.entries) return;
  const Entries a{listing.sparse}, b{listing.second};
  const Size row = a.inner(entry);
  sizeAt(listing.starts, entry) = b.start(row + 1) - b.start(row);
}

template <class W>
FERRY_DEVICE void listProducts(const Listing& listing) {
  const Size i = threadNumber();
  if (i >= listing.count) return;
  const Entries a{listing.sparse}, b{listing.second};
  const Size left =
      partitionPoint(a.matrix.entries, [&](Size entry) { return sizeAt(listing.starts, entry + 1) <= i; });
  const Place place = a.placeOf(left);
  const Size right = b.start(place.column) + i - sizeAt(listing.starts, left);
  sizeAt(listing.keys, i) = place.row * b.matrix.columns + b.inner(right);
  globalPointer<W>(listing.values)[i] = readScalar<W>(listing.factor) * (a.value<W>(left) * b.value<W>(right));
}

// Without `keys` it only counts each chunk's, into `starts`.
template <class W>
FERRY_DEVICE void listNonzeros(const Listing& listing) {
  const Dense& dense = listing.dense;
  if (threadNumber() * kChunk >= listing.count) return;
  Size next = listing.keys ? sizeAt(listing.starts, threadNumber()) : 0;
  forChunk(listing.count, [&](Size key) {
    if (read<W>(dense.values, offsetOf(dense, key / dense.columns, key % dense.columns)) == W{}) return;
    if (listing.keys) sizeAt(listing.keys, next) = key;
    ++next;
  });
  if (!listing.keys) sizeAt(listing.starts, threadNumber()) = next;
}

// Whichever arrays of indices a matrix by rows has, from its sorted keys.
FERRY_DEVICE void writeIndices(const Listing& listing) {
  const Sparse& matrix = listing.sparse;
  const Size i = threadNumber();
  if (i < matrix.entries) {
    const Size key = sizeAt(listing.keys, i);
    if (matrix.inner.base) setIndex(matrix.inner, i, key % matrix.columns + matrix.indexBase);
    if (matrix.outer.base && !matrix.isCompressed) setIndex(matrix.outer, i, key / matrix.columns + matrix.indexBase);
  }
  if (matrix.outer.base && matrix.isCompressed && i <= matrix.rows) {
    const Size start =
        partitionPoint(matrix.entries, [&](Size k) { return sizeAt(listing.keys, k) < i * matrix.columns; });
    setIndex(matrix.outer, i, start + matrix.indexBase);
  }
}

template <bool kIsToDense>
FERRY_DEVICE void moveEntries(const Listing& listing) {
  const Size entry = threadNumber();
  if (entry >= listing.sparse.entries) return;
  const auto [row, column] = Entries{listing.sparse}.placeOf(entry);
  const Size offset = offsetOf(listing.dense, row, column);
  if constexpr (kIsToDense) {
    move(listing.sparse.values.base, entry, listing.dense.values, offset);
  } else {
    move(listing.dense.values.base, offset, listing.sparse.values, entry);
  }
}

FERRY_DEVICE void enumerate(const ListPass& pass) {
  if (threadNumber() < pass.count) globalPointer<int>(pass.newOrder)[threadNumber()] = threadNumber();
}

}  // namespace ferry::cusparse
