// All of Ferry's use of Eigen, whose templates are slow to compile.
#include "libraries/cusolver/sparse/factors.h"

#define EIGEN_NO_DEBUG  // Its assertions would end the application.
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <Eigen/SparseQR>

namespace ferry::cusolver::sparse {
namespace {

template <class T>
using ByColumns = Eigen::SparseMatrix<T, Eigen::ColMajor, Index>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
using Unordered = Eigen::NaturalOrdering<Index>;

template <class T>
ByColumns<T> byColumns(const Csr<T>& a) {
  const Csr<T> columns = transposeOf(a);
  ByColumns<T> result(a.rows(), a.columns);
  result.resizeNonZeros(a.entries());
  std::ranges::copy(columns.starts, result.outerIndexPtr());
  std::ranges::copy(columns.columnOf, result.innerIndexPtr());
  std::ranges::copy(columns.values, result.valuePtr());
  return result;
}

template <class T>
auto solveBy(auto solver, double scale = 1) {
  return [solver, scale](const std::vector<T>& b) {
    const Vector<T> given = Vector<T>::Map(b.data(), std::ssize(b)) * scale, x = solver->solve(given);
    return std::vector<T>(x.data(), x.data() + x.size());
  };
}

// Householder's reflections square the entries, which must neither overflow nor vanish. A power of two changes no
// digit.
template <class T>
double scaleFor(const std::vector<T>& values) {
  double largest = 0;
  for (const T& value : values) largest = std::fmax(largest, std::abs(value));
  return std::isnormal(largest) ? std::ldexp(1, -std::ilogb(largest)) : 1;
}

// Eigen gives out nothing of a factorisation that broke down, but its earlier pivots are wanted.
template <class T>
struct OpenLdl : Eigen::SimplicialLDLT<ByColumns<T>, Eigen::Lower, Unordered> {
  double pivotOf(Index column) const { return std::real(this->m_diag[column]); }
};

template <class T>
struct OpenLu : Eigen::SparseLU<ByColumns<T>, Unordered> {
  // A supernode stores its columns whole, from its first column's row down.
  T pivotOf(Index column) const {
    const auto& store = this->m_glu;
    return store.lusup[store.xlusup[column] + column - store.xsup[store.supno[column]]];
  }

  Csr<T> bundled() const {
    Csr<T> columns{{this->rows()}};
    for (Index column = 0; column < this->cols(); ++column) {
      for (typename OpenLu::SCMatrix::InnerIterator entry(this->m_Lstore, column); entry; ++entry)
        columns.add(entry.row(), entry.value());
      for (typename decltype(this->m_Ustore)::InnerIterator entry(this->m_Ustore, column); entry; ++entry)
        columns.add(entry.row(), entry.value());
      columns.endRow();
    }
    return transposeOf(columns);
  }
};

}  // namespace

template <class T>
Factors<T> factorCholesky(const Csr<T>& a) {
  const auto ldl = std::make_shared<OpenLdl<T>>();
  ldl->compute(byColumns(a));
  std::vector<double> pivots(a.columns);
  for (Index column = 0; column < a.columns && ldl->pivotOf(column) > 0; ++column)
    pivots[column] = std::sqrt(ldl->pivotOf(column));
  return {pivots, solveBy<T>(ldl)};
}

template <class T>
Factors<T> factorQr(const Csr<T>& a) {
  const auto qr = std::make_shared<Eigen::SparseQR<ByColumns<T>, Unordered>>();
  qr->setPivotThreshold(0);  // So that only a NaN moves a column to the end.
  const double scale = scaleFor(a.values);
  qr->compute(byColumns(a) * scale);
  require(qr->info() == Eigen::Success, Cause::Internal);
  std::vector<double> pivots(a.columns);
  for (Index column = 0; column < qr->rank() && qr->colsPermutation().indices()[column] == column; ++column) {
    for (typename ByColumns<T>::InnerIterator entry(qr->matrixR(), column); entry; ++entry) {
      if (entry.row() == column) pivots[column] = std::abs(entry.value()) / scale;
    }
  }
  return {pivots, solveBy<T>(qr, scale)};
}

template <class T>
LuFactors<T> factorLu(const Csr<T>& a, double threshold) {
  OpenLu<T> lu;
  lu.setPivotThreshold(threshold);
  lu.compute(byColumns(a));
  const std::string fault = lu.lastErrorMessage();
  require(fault.empty() || fault.find("SINGULAR") != std::string::npos, Cause::OutOfMemory);

  // The column that broke down is the last that was given a row.
  const auto& newRowOf = lu.rowsPermutation().indices();
  const Index finished = fault.empty() ? a.columns : newRowOf.maxCoeff();
  LuFactors<T> factors{{std::vector<double>(a.columns)}};
  for (Index column = 0; column < finished; ++column) factors.pivots[column] = std::abs(lu.pivotOf(column));
  if (factors.isSingular()) return factors;

  factors.bundled = std::make_shared<Csr<T>>(lu.bundled());
  factors.rowOrder = inverseOf({newRowOf.data(), newRowOf.data() + a.columns});
  factors.solve = [bundled = factors.bundled, order = factors.rowOrder](const std::vector<T>& b) {
    return solveBundled(*bundled, gathered(b, order));
  };
  return factors;
}

template <class T>
std::vector<T> solveBundled(const Csr<T>& bundled, std::vector<T> b) {
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, Index>> both(
      bundled.rows(), bundled.columns, bundled.entries(), bundled.starts.data(), bundled.columnOf.data(),
      bundled.values.data());
  Eigen::Map<Vector<T>> x(b.data(), std::ssize(b));
  both.template triangularView<Eigen::UnitLower>().solveInPlace(x);
  both.template triangularView<Eigen::Upper>().solveInPlace(x);
  return b;
}

IndexList approximateMinimumDegree(const Pattern& graph) {
  ByColumns<double> matrix = byColumns(Csr<double>{graph, std::vector<double>(graph.entries())});
  Eigen::AMDOrdering<Index>::PermutationType order;
  Eigen::AMDOrdering<Index>()(matrix, order);
  return {order.indices().data(), order.indices().data() + graph.rows()};
}

#define FERRY_INSTANTIATE(T)                             \
  template Factors<T> factorCholesky(const Csr<T>&);     \
  template Factors<T> factorQr(const Csr<T>&);           \
  template LuFactors<T> factorLu(const Csr<T>&, double); \
  template std::vector<T> solveBundled(const Csr<T>&, std::vector<T>);
FERRY_INSTANTIATE(double)
FERRY_INSTANTIATE(std::complex<double>)

}  // namespace ferry::cusolver::sparse
