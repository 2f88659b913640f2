// LU factorisation, and the solves with it.
#include "libraries/cusolver/mixed_precision.h"

namespace ferry::cusolver {
namespace {

template <class Index>
Pivots pivotsAt(Address pivots) {
  return {vectorOf(pivots, 1, 0), sizeof(Index)};
}

void xgetrf(Handle handle, Params, Size m, Size n, Type type, Address a, Size lead, Address pivots, Type computed,
            Address, size_t, void*, size_t, Address info) {
  algebraFor(handle, type, {computed}).factorLu(givenMatrixOf(a, lead, m, n), m, n, pivotsAt<Size>(pivots), info);
}

template <Type type>
void getrf(Handle handle, int m, int n, Address a, int lead, Address, Address pivots, Address info) {
  algebraFor(handle, type).factorLu(givenMatrixOf(a, lead, m, n), m, n, pivotsAt<int>(pivots), info);
}

template <class Index>
void xgetrs(Handle handle, Params, cublasOperation_t operation, Size n, Size sides, Type type, Address a, Size aLead,
            Address pivots, Type bType, Address b, Size bLead, Address info) {
  const Algebra algebra = algebraFor(handle, type, {bType});
  algebra.solveLu(givenMatrixOf(a, aLead, n, n), n, pivotsAt<Index>(pivots), operation,
                  givenMatrixOf(b, bLead, n, sides), sides);
  algebra.clearInfo(info);
}

template <Type type>
void getrs(Handle handle, cublasOperation_t operation, int n, int sides, Address a, int aLead, Address pivots,
           Address b, int bLead, Address info) {
  xgetrs<int>(handle, nullptr, operation, n, sides, type, a, aLead, pivots, type, b, bLead, info);
}

// The rows count from 1. The call does not say how many the matrix has, but none lies past its leading dimension.
template <Type type>
void laswp(Handle handle, int n, Address a, int lead, int first, int last, Address pivots, int step) {
  const Algebra algebra = algebraFor(handle, type);
  require(first >= 1 && last <= lead && pivots);
  if (step != 1 && step != -1) refuse("laswp with pivots that are not neighbours");
  algebra.interchangeRows(givenMatrixOf(a, lead, lead, n), lead, n, pivotsAt<int>(pivots), first - 1, last - first + 1,
                          step == 1 ? Operation::Interchange : Operation::InterchangeBack);
}

// It leaves A as it is.
template <Type type>
void gesv(Handle handle, int n, int sides, Address aAddress, int aLead, Address pivots, Address bAddress, int bLead,
          Address xAddress, int xLead, Address, size_t, int* refinements, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(aAddress, aLead, n, n), b = givenMatrixOf(bAddress, bLead, n, sides);
  const Matrix x = givenMatrixOf(xAddress, xLead, n, sides);
  require(pivots || n == 0);
  given(refinements) = 0;
  const Temporary factors(algebra.queue, type, n, n);
  algebra.copy(n, n, a, factors.matrix);
  algebra.copy(n, sides, b, x);
  algebra.factorLu(factors.matrix, n, n, pivotsAt<int>(pivots), info);
  algebra.solveLu(factors.matrix, n, pivotsAt<int>(pivots), CUBLAS_OP_N, x, sides);
}

}  // namespace

FERRY_QUERIED_ROUTINE(getrf, getrf, int, int, Address, int)
FERRY_ROUTINE(getrs, getrs)
FERRY_ROUTINE(laswp, laswp)
FERRY_X_ROUTINE(getrf, xgetrf, Params, Size, Size, Type, Address, Size, Type)
FERRY_CALL(DnXgetrs, xgetrs<Size>)
FERRY_MIXED_PRECISION(gesv, int, int, Address, int, Address, Address, int, Address, int, Address)

}  // namespace ferry::cusolver
