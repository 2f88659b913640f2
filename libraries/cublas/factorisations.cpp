// LU, QR and what follows from them, for arrays of pointers to matrices.
#include <algorithm>

#include "libraries/cublas/dense/algebra.h"
#include "libraries/cublas/handle.h"

namespace ferry::cublas {
namespace {

Algebra algebraFor(cublasHandle_t handle, Type type, Size count) {
  const Handle& blas = use(handle);
  require(count >= 0);
  return {blas, type, count};
}

Pivots pivotsAt(Address pivots, Size order) { return {denseAt(pivots, order, 1), sizeof(int)}; }

template <Type type>
void getrf(cublasHandle_t handle, Size n, Address a, Size lead, Address pivots, Address info, Size count) {
  algebraFor(handle, type, count).factorLu(matricesOf(a, lead, n, n), n, n, pivotsAt(pivots, n), info);
}

// An `info` on the host would say which argument is bad. Here only the status tells of one.
template <Type type>
void getrs(cublasHandle_t handle, cublasOperation_t operation, Size n, Size sides, Address a, Size aLead,
           Address pivots, Address b, Size bLead, int* info, Size count) {
  given(info) = 0;
  algebraFor(handle, type, count)
      .solveLu(matricesOf(a, aLead, n, n), n, pivotsAt(pivots, n), operation, matricesOf(b, bLead, n, sides), sides);
}

void invert(const Algebra& algebra, const Matrix& factors, Size n, const Pivots& pivots, const Matrix& inverse) {
  algebra.setIdentity(n, n, inverse);
  algebra.solveLu(factors, n, pivots, CUBLAS_OP_N, inverse, n);
}

template <Type type>
void getri(cublasHandle_t handle, Size n, Address a, Size aLead, Address pivots, Address c, Size cLead, Address info,
           Size count) {
  const Algebra algebra = algebraFor(handle, type, count);
  const Matrix factors = matricesOf(a, aLead, n, n);
  invert(algebra, factors, n, pivotsAt(pivots, n), matricesOf(c, cLead, n, n));
  algebra.findZeroOnDiagonal(factors, n, info);
}

template <Type type>
void matinv(cublasHandle_t handle, Size n, Address a, Size aLead, Address c, Size cLead, Address info, Size count) {
  const Algebra algebra = algebraFor(handle, type, count);
  const Matrix source = matricesOf(a, aLead, n, n), inverse = matricesOf(c, cLead, n, n);
  const Temporary factors(algebra.queue, type, n, n, count), rows(algebra.queue, CUDA_R_32I, n, 1, count);
  const Pivots pivots{rows.matrix, sizeof(int)};
  algebra.copy(n, n, source, factors.matrix);
  algebra.factorLu(factors.matrix, n, n, pivots, info);
  invert(algebra, factors.matrix, n, pivots, inverse);
}

template <Type type>
void geqrf(cublasHandle_t handle, Size m, Size n, Address a, Size lead, Address taus, int* info, Size count) {
  given(info) = 0;
  const Size reflections = std::min(m, n);
  algebraFor(handle, type, count)
      .factorQr(matricesOf(a, lead, m, n), m, n, matricesOf(taus, std::max<Size>(reflections, 1), reflections, 1));
}

template <Type type>
void gels(cublasHandle_t handle, cublasOperation_t operation, Size m, Size n, Size sides, Address a, Size aLead,
          Address c, Size cLead, int* info, Address deviceInfo, Size count) {
  given(info) = 0;
  const Algebra algebra = algebraFor(handle, type, count);
  const Matrix system = matricesOf(a, aLead, m, n), x = matricesOf(c, cLead, m, sides);
  if (operation != CUBLAS_OP_N || m < n) refuse("gelsBatched of a transposed or underdetermined system");
  algebra.solveLeastSquares(system, m, n, x, sides, deviceInfo);
}

}  // namespace

FERRY_UNSIZED_ROUTINE(getrfBatched, getrf)
FERRY_UNSIZED_ROUTINE(getrsBatched, getrs)
FERRY_UNSIZED_ROUTINE(getriBatched, getri)
FERRY_UNSIZED_ROUTINE(matinvBatched, matinv)
FERRY_UNSIZED_ROUTINE(geqrfBatched, geqrf)
FERRY_UNSIZED_ROUTINE(gelsBatched, gels)

}  // namespace ferry::cublas
