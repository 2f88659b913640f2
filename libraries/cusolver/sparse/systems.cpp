// The calls that order, factor and solve in one go.
#include "libraries/cusolver/sparse/calls.h"

namespace ferry::cusolver::sparse {
namespace {

enum class Method : uint8_t { Cholesky, Lu, Qr };

// The manual numbers them: none, symrcm, symamd and metisnd.
IndexList orderFor(const Pattern& a, int scheme) {
  require(scheme >= 0 && scheme <= 3);
  if (scheme == 0) return naturalOrder(a.rows());
  return scheme == 1 ? reverseCuthillMcKee(graphOf(a)) : approximateMinimumDegree(graphOf(a));
}

// From the lower triangle, since an ordering moves entries across the diagonal.
template <class T>
Csr<T> hermitianOf(const Csr<T>& a) {
  const Csr<T> lower = partOf(a, std::greater_equal());
  Csr<T> upper = transposeOf(partOf(a, std::greater()));
  if constexpr (!std::is_floating_point_v<T>) {
    for (T& value : upper.values) value = std::conj(value);
  }
  return sumOf<T>({&lower, &upper});
}

template <class T>
Factors<T> factorBy(Method method, const Csr<T>& a) {
  if (method == Method::Cholesky) return factorCholesky(a);
  if (method == Method::Qr) return factorQr(a);
  LuFactors<T> lu = factorLu(a, 1);
  return {std::move(lu.pivots), std::move(lu.solve)};
}

template <class T, Method kMethod, Place kPlace>
void solveSystem(SpHandle handle, int order, int entries, Descriptor descriptor, const T* values, const int* starts,
                 const int* columns, const T* b, Real<T> tolerance, int scheme, T* x, int* singularity) {
  const Memory memory = memoryOf(handle, kPlace);
  require(b && x && singularity);
  auto a = readMatrix(memory, descriptor, {order, order, entries, starts, columns}, values);
  if (kMethod == Method::Cholesky) a = hermitianOf(a);
  const IndexList ordering = orderFor(a, scheme);
  const auto factors = factorBy(kMethod, permuted(a, ordering, ordering));
  const auto solution = solutionOf(factors, gathered(readWide(memory, b, order), ordering));
  writeNarrow(memory, x, gathered(solution, inverseOf(ordering)));
  *singularity = factors.firstPivotWithin(tolerance);
}

}  // namespace

FERRY_SPARSE_ROUTINE(csrlsvchol, solveSystem, Method::Cholesky, Place::Device)
FERRY_SPARSE_ROUTINE(csrlsvcholHost, solveSystem, Method::Cholesky, Place::Host)
FERRY_SPARSE_ROUTINE(csrlsvqr, solveSystem, Method::Qr, Place::Device)
FERRY_SPARSE_ROUTINE(csrlsvqrHost, solveSystem, Method::Qr, Place::Host)
FERRY_SPARSE_ROUTINE(csrlsvluHost, solveSystem, Method::Lu, Place::Host)

}  // namespace ferry::cusolver::sparse
