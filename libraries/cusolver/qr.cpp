// QR factorisation, its reflections, and least squares.
#include <algorithm>

#include "libraries/cusolver/mixed_precision.h"

namespace ferry::cusolver {
namespace {

void xgeqrf(Handle handle, Params, Size m, Size n, Type type, Address a, Size lead, Type tauType, Address taus,
            Type computed, Address, size_t, void*, size_t, Address info) {
  const Algebra algebra = algebraFor(handle, type, {tauType, computed});
  algebra.factorQr(givenMatrixOf(a, lead, m, n), m, n, valuesAt(taus, std::min(m, n)));
  algebra.clearInfo(info);
}

template <Type type>
void geqrf(Handle handle, int m, int n, Address a, int lead, Address taus, Address, int, Address info) {
  xgeqrf(handle, nullptr, m, n, type, a, lead, type, taus, type, 0, 0, nullptr, 0, info);
}

template <Type type>
void orgqr(Handle handle, int m, int n, int k, Address address, int lead, Address tauAddress, Address, int,
           Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(address, lead, m, n), taus = valuesAt(tauAddress, k);
  require(m >= n && n >= k);
  const Temporary vectors(algebra.queue, type, m, k);
  algebra.copy(m, k, a, vectors.matrix);
  algebra.setIdentity(m, n, a);
  algebra.reflect(vectors.matrix, taus, k, false, a, m, n);
  algebra.clearInfo(info);
}

// The transpose of C Q is that of Q times that of C. And the transpose of Q is the adjoint of its conjugate.
template <Type type>
void ormqr(Handle handle, cublasSideMode_t side, cublasOperation_t operation, int m, int n, int k, Address a, int aLead,
           Address tauAddress, Address cAddress, int cLead, Address, int, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const bool isLeft = side == CUBLAS_SIDE_LEFT, isAdjoint = operation != CUBLAS_OP_N;
  require((isLeft || side == CUBLAS_SIDE_RIGHT) && k <= (isLeft ? m : n));
  require(!isAdjoint || operation == CUBLAS_OP_C || (operation == CUBLAS_OP_T && infoOf(type).real == type));
  const Matrix vectors = givenMatrixOf(a, aLead, isLeft ? m : n, k), taus = valuesAt(tauAddress, k);
  const Matrix c = givenMatrixOf(cAddress, cLead, m, n);
  if (isLeft) {
    algebra.reflect(vectors, taus, k, isAdjoint, c, m, n);
  } else {
    algebra.reflect(conjugated(vectors), conjugated(taus), k, !isAdjoint, transposed(c), n, m);
  }
  algebra.clearInfo(info);
}

// It leaves A and B as they are.
template <Type type>
void gels(Handle handle, int m, int n, int sides, Address aAddress, int aLead, Address bAddress, int bLead,
          Address xAddress, int xLead, Address, size_t, int* refinements, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(aAddress, aLead, m, n), b = givenMatrixOf(bAddress, bLead, m, sides);
  const Matrix x = givenMatrixOf(xAddress, xLead, n, sides);
  if (m < n) refuse("gels of an underdetermined system");
  given(refinements) = 0;
  const Temporary factors(algebra.queue, type, m, n), solution(algebra.queue, type, m, sides);
  algebra.copy(m, n, a, factors.matrix);
  algebra.copy(m, sides, b, solution.matrix);
  algebra.solveLeastSquares(factors.matrix, m, n, solution.matrix, sides, info);
  algebra.copy(n, sides, solution.matrix, x);
}

}  // namespace

FERRY_QUERIED_ROUTINE(geqrf, geqrf, int, int, Address, int)
FERRY_QUERIED_TWINS(orgqr, ungqr, orgqr, int, int, int, Address, int, Address)
FERRY_QUERIED_TWINS(ormqr, unmqr, ormqr, cublasSideMode_t, cublasOperation_t, int, int, int, Address, int, Address,
                    Address, int)
FERRY_X_ROUTINE(geqrf, xgeqrf, Params, Size, Size, Type, Address, Size, Type, Address, Type)
FERRY_MIXED_PRECISION(gels, int, int, int, Address, int, Address, int, Address, int, Address)

}  // namespace ferry::cusolver
