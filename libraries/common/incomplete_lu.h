// ILU(0): Gaussian elimination that keeps a matrix's pattern and the order of its rows. On a pattern that already holds
// all the fill, it is a whole factorisation.
#pragma once

#include <complex>
#include <optional>

#include "libraries/common/host_csr.h"

namespace ferry::libraries {

// A pivot no larger than the tolerance is replaced, if there is a boost, and otherwise counts as zero.
template <class T>
struct PivotRule {
  double tolerance = 0;
  std::optional<T> boost;
};

struct Elimination {
  std::optional<Index> zeroPivot;  // The first.
  bool hasBoosted = false, hasDroppedFill = false;
};

// The IKJ form (Saad, Iterative Methods for Sparse Linear Systems). Rows must be sorted. L's unit diagonal is implied.
template <class T>
Elimination factorIncompleteLu(Csr<T>& a, const PivotRule<T>& rule) {
  Elimination outcome;
  IndexList diagonals(a.rows()), entryAt(a.rows(), -1);
  for (Index row = 0; row < a.rows(); ++row) {
    for (const Index entry : a.entriesOf(row)) entryAt[a.columnOf[entry]] = entry;
    for (const Index entry : a.entriesOf(row)) {
      const Index earlier = a.columnOf[entry];
      if (earlier >= row) break;
      const Index pivot = diagonals[earlier];
      const T factor = a.values[entry] /= pivot < 0 ? T{} : a.values[pivot];
      for (Index term = pivot + 1; pivot >= 0 && term < a.starts[earlier + 1]; ++term) {
        const T product = factor * a.values[term];
        if (const Index target = entryAt[a.columnOf[term]]; target >= 0) {
          a.values[target] -= product;
        } else if (std::abs(product) > 0) {
          outcome.hasDroppedFill = true;
        }
      }
    }

    const Index pivot = diagonals[row] = entryAt[row];
    const bool isSmall = pivot < 0 || std::abs(a.values[pivot]) <= rule.tolerance;
    const bool boosts = isSmall && pivot >= 0 && rule.boost;
    if (boosts) a.values[pivot] = *rule.boost, outcome.hasBoosted = true;
    if (!outcome.zeroPivot && (boosts ? a.values[pivot] == T{} : isSmall)) outcome.zeroPivot = row;
    for (const Index entry : a.entriesOf(row)) entryAt[a.columnOf[entry]] = -1;
  }
  return outcome;
}

}  // namespace ferry::libraries
