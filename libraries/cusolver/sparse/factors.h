// Sparse factorisations, by Eigen, of double or std::complex<double>. None reorders the columns. Each takes sorted rows
// that store all of the diagonal, as `sumOf` leaves them.
#pragma once

#include <complex>
#include <functional>
#include <memory>

#include "libraries/cusolver/sparse/matrices.h"

namespace ferry::cusolver::sparse {

template <class T>
struct Factors {
  // The first pivot that is no larger, or -1.
  int firstPivotWithin(double tolerance) const {
    const auto found = std::ranges::find_if(pivots, [&](double pivot) { return !(pivot > std::max(tolerance, 0.0)); });
    return found == pivots.end() ? -1 : static_cast<int>(found - pivots.begin());
  }

  bool isSingular() const { return firstPivotWithin(0) >= 0; }

  // The magnitudes on the diagonal of Cholesky's L, of U, or of R. Those from a breakdown on are 0.
  std::vector<double> pivots;
  // Only if it is not singular.
  std::function<std::vector<T>(const std::vector<T>&)> solve;
};

// A(rowOrder, :) = L U. `bundled` is L - I + U.
template <class T>
struct LuFactors : Factors<T> {
  std::shared_ptr<const Csr<T>> bundled;
  IndexList rowOrder;
};

// Reads the lower triangle.
template <class T>
Factors<T> factorCholesky(const Csr<T>& a);

// Of a matrix that is no wider than it is tall. It solves by least squares.
template <class T>
Factors<T> factorQr(const Csr<T>& a);

// The diagonal's entry is the pivot if it is at least `threshold` times its column's largest.
template <class T>
LuFactors<T> factorLu(const Csr<T>& a, double threshold);

template <class T>
std::vector<T> solveBundled(const Csr<T>& bundled, std::vector<T> b);

}  // namespace ferry::cusolver::sparse
