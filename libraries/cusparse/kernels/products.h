// Products with a dense matrix, and triangular solves.
#pragma once

#include "libraries/common/kernels/reductions.h"
#include "libraries/cusparse/kernels/access.h"

namespace ferry::cusparse {

// C is not read if beta is zero.
template <class W>
FERRY_DEVICE void update(const Product& product, const Values& values, Size index, W sum) {
  const W scaled = readScalar<W>(product.alpha) * sum, beta = readScalar<W>(product.beta);
  write(values, index, beta == W{} ? scaled : scaled + beta * read<W>(values, index));
}

// Neighbouring tasks are in one row, or else in one column.
FERRY_DEVICE Place placeOfTask(Size task, Size rows, Size columns, bool isAlongRows) {
  if (columns == 1) return {task, 0};
  return isAlongRows ? Place{task / columns, task % columns} : Place{task % rows, task / rows};
}

// For an A whose entries are in the order of their rows.
template <class W>
FERRY_DEVICE void multiplyRows(const Product& product) {
  const Dense &b = product.right, &c = product.result;
  const Entries a{product.sparse};
  const Size task = threadNumber() >> __builtin_ctz(product.lanes), lane = threadIdx.x & (product.lanes - 1);
  const bool isInside = task < c.rows * c.columns;
  const auto [row, column] = placeOfTask(task, c.rows, c.columns, b.columnStride == 1);
  W sum{};
  if (isInside) {
    const Size origin = offsetOf(b, 0, column), end = a.start(row + 1);
    for (Size entry = a.start(row) + lane; entry < end; entry += product.lanes)
      sum = sum + a.value<W>(entry) * read<W>(b.values, origin + a.inner(entry) * b.rowStride);
  }
  sum = acrossLanes(sum, Plus(), product.lanes);
  if (isInside && lane == 0) update(product, c.values, offsetOf(c, row, column), sum);
}

template <class W>
FERRY_DEVICE W* sumOf(const Product& product, Size row, Size column) {
  return globalPointer<W>(product.sums) + (blockIdx.y * product.result.rows + row) * product.result.columns + column;
}

// For entries in any order. `finishSums` follows.
template <class W>
FERRY_DEVICE void scatterProducts(const Product& product) {
  const Dense& b = product.right;
  const Entries a{product.sparse};
  const auto [entry, column] = placeOfTask(threadNumber(), a.matrix.entries, b.columns, true);
  if (entry >= a.matrix.entries) return;
  const Place place = a.placeOf(entry);
  const auto [re, im] = parts(a.value<W>(entry) * read<W>(b.values, offsetOf(b, place.column, column)));
  auto* sum = reinterpret_cast<Real<W>*>(sumOf<W>(product, place.row, column));
  __scoped_atomic_fetch_add(sum, re, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if constexpr (!__is_same(W, Real<W>)) __scoped_atomic_fetch_add(sum + 1, im, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

template <class W>
FERRY_DEVICE void finishSums(const Product& product) {
  const Dense& c = product.result;
  const auto [row, column] = placeOfTask(threadNumber(), c.rows, c.columns, true);
  if (row < c.rows) update(product, c.values, offsetOf(c, row, column), *sumOf<W>(product, row, column));
}

// SDDMM: the product of two dense matrices, only at the entries of a sparse one.
template <class W>
FERRY_DEVICE void sampleProduct(const Product& product) {
  const Dense &a = product.left, &b = product.right;
  const Entries c{product.sparse};
  const Size entry = threadNumber() >> __builtin_ctz(product.lanes), lane = threadIdx.x & (product.lanes - 1);
  const bool isInside = entry < c.matrix.entries;
  W sum{};
  if (isInside) {
    const auto [row, column] = c.placeOf(entry);
    for (Size k = lane; k < a.columns; k += product.lanes)
      sum = sum + read<W>(a.values, offsetOf(a, row, k)) * read<W>(b.values, offsetOf(b, k, column));
  }
  sum = acrossLanes(sum, Plus(), product.lanes);
  if (isInside && lane == 0) update(product, c.matrix.values, c.position(entry), sum);
}

// A grid of several blocks takes only one level.
template <class W>
FERRY_DEVICE void substitute(const Substitution& system) {
  const Dense &b = system.given, &x = system.solution;
  const W alpha = readScalar<W>(system.alpha);
  for (Size level = system.firstLevel; level < system.endLevel; ++level) {
    const Size end = sizeAt(system.levelStarts, level + 1);
    for (Size i = sizeAt(system.levelStarts, level) + threadNumber(); i < end; i += gridDim.x * kBlockThreads) {
      const TriangleRow row = globalPointer<TriangleRow>(system.rows)[i];
      W rest = alpha * read<W>(b.values, offsetOf(b, row.row, blockIdx.y, 0));
      for (Size k = row.firstTerm; k < row.endTerm; ++k) {
        const TriangleTerm term = globalPointer<TriangleTerm>(system.terms)[k];
        rest = rest - read<W>(system.values, term.entry) * read<W>(x.values, offsetOf(x, term.column, blockIdx.y, 0));
      }
      if (!system.hasUnitDiagonal) rest = rest / (row.diagonal < 0 ? W{} : read<W>(system.values, row.diagonal));
      write(x.values, offsetOf(x, row.row, blockIdx.y, 0), rest);
    }
    __syncthreads();
  }
}

}  // namespace ferry::cusparse
