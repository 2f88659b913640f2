// Rearranges sparse matrices on the host. An *order* lists the old index of each new one.
#pragma once

#include "libraries/common/host_csr.h"

namespace ferry::cusolver::sparse {

using namespace libraries;

IndexList naturalOrder(Index count);
IndexList inverseOf(const IndexList& order);
// Checks that it is a permutation.
IndexList readOrder(const Memory& memory, const int* order, Index count);

// The pattern of A + A^T + I, sorted.
Pattern graphOf(const Pattern& a);

// These take such a graph.
IndexList reverseCuthillMcKee(const Pattern& graph);
IndexList approximateMinimumDegree(const Pattern& graph);

template <class T>
std::vector<T> gathered(const std::vector<T>& values, const IndexList& order) {
  std::vector<T> result(order.size());
  for (size_t i = 0; i < order.size(); ++i) result[i] = values[order[i]];
  return result;
}

// A(rowOrder, columnOrder), with sorted rows.
template <class T>
Csr<T> permuted(const Csr<T>& a, const IndexList& rowOrder, const IndexList& columnOrder) {
  const IndexList newColumnOf = inverseOf(columnOrder);
  Csr<T> result{{a.columns}};
  for (const Index row : rowOrder) {
    for (const Index entry : a.entriesOf(row)) result.add(newColumnOf[a.columnOf[entry]], a.values[entry]);
    result.endRow();
  }
  return transposeOf(transposeOf(result));
}

// Sorts the rows of A + B + shift I, and adds entries that share a place. All of the diagonal is stored.
template <class T>
Csr<T> sumOf(std::initializer_list<const Csr<T>*> terms, T shift = {}) {
  const Pattern& shape = **terms.begin();
  Csr<T> listed{{shape.columns}}, sum = listed;
  for (Index row = 0; row < shape.rows(); ++row) {
    if (row < shape.columns) listed.add(row, shift);
    for (const Csr<T>* term : terms) {
      for (const Index entry : term->entriesOf(row)) listed.add(term->columnOf[entry], term->values[entry]);
    }
    listed.endRow();
  }
  listed = transposeOf(transposeOf(listed));
  for (Index row = 0; row < shape.rows(); ++row) {
    for (const Index entry : listed.entriesOf(row)) {
      const Index column = listed.columnOf[entry];
      if (entry == listed.starts[row] || column != sum.columnOf.back()) sum.add(column, {});
      sum.values.back() += listed.values[entry];
    }
    sum.endRow();
  }
  return sum;
}

// The entries whose row and column `keeps` accepts, such as std::greater for those below the diagonal.
template <class T>
Csr<T> partOf(const Csr<T>& a, auto keeps) {
  Csr<T> part{{a.columns}};
  for (Index row = 0; row < a.rows(); ++row) {
    for (const Index entry : a.entriesOf(row)) {
      if (keeps(row, a.columnOf[entry])) part.add(a.columnOf[entry], a.values[entry]);
    }
    part.endRow();
  }
  return part;
}

}  // namespace ferry::cusolver::sparse
