// Cholesky's factorisation, and the other routines on a triangle.
#include "libraries/cusolver/entry.h"

namespace ferry::cusolver {
namespace {

void xpotrf(Handle handle, Params, Fill fill, Size n, Type type, Address a, Size lead, Type computed, Address, size_t,
            void*, size_t, Address info) {
  algebraFor(handle, type, {computed}).factorCholesky(givenMatrixOf(a, lead, n, n), fill, n, info);
}

template <Type type>
void potrf(Handle handle, Fill fill, int n, Address a, int lead, Address, int, Address info) {
  algebraFor(handle, type).factorCholesky(givenMatrixOf(a, lead, n, n), fill, n, info);
}

template <Type type>
void potrfBatched(Handle handle, Fill fill, int n, Address a, int lead, Address info, int count) {
  algebraFor(handle, type, {}, count).factorCholesky(matricesOf(a, lead, n, n), fill, n, info);
}

void xpotrs(Handle handle, Params, Fill fill, Size n, Size sides, Type type, Address a, Size aLead, Type bType,
            Address b, Size bLead, Address info) {
  const Algebra algebra = algebraFor(handle, type, {bType});
  algebra.solveCholesky(givenMatrixOf(a, aLead, n, n), fill, n, givenMatrixOf(b, bLead, n, sides), sides);
  algebra.clearInfo(info);
}

template <Type type>
void potrs(Handle handle, Fill fill, int n, int sides, Address a, int aLead, Address b, int bLead, Address info) {
  xpotrs(handle, nullptr, fill, n, sides, type, a, aLead, type, b, bLead, info);
}

// The batch has one `info`.
template <Type type>
void potrsBatched(Handle handle, Fill fill, int n, int sides, Address a, int aLead, Address b, int bLead, Address info,
                  int count) {
  algebraFor(handle, type, {}, count)
      .solveCholesky(matricesOf(a, aLead, n, n), fill, n, matricesOf(b, bLead, n, sides), sides);
  algebraFor(handle, type).clearInfo(info);
}

template <Type type>
void potri(Handle handle, Fill fill, int n, Address address, int lead, Address, int, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(address, lead, n, n);
  const Temporary inverse(algebra.queue, type, n, n);
  algebra.setIdentity(n, n, inverse.matrix);
  algebra.solveCholesky(a, fill, n, inverse.matrix, n);
  algebra.findZeroOnDiagonal(a, n, info);
  algebra.copy(n, n, inverse.matrix, a, triangleOf(fill, Mirror::Hermitian), triangleOf(fill));
}

void xtrtri(Handle handle, Fill fill, cublasDiagType_t diagonal, Size n, Type type, Address address, Size lead, Address,
            size_t, void*, size_t, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(address, lead, n, n);
  Structure triangle = triangleOf(fill, diagonal);
  const Temporary inverse(algebra.queue, type, n, n);
  algebra.findZeroOnDiagonal(a, triangle.hasUnitDiagonal ? 0 : n, info);
  algebra.setIdentity(n, n, inverse.matrix);
  algebra.solveTriangular(a, triangle, n, inverse.matrix, n);
  if (triangle.hasUnitDiagonal) (triangle.above ? triangle.below : triangle.above) = -1;  // That is not stored.
  algebra.copy(n, n, inverse.matrix, a, {}, triangle);
}

// U U*, or L* L, of a triangle whose diagonal is taken to be real.
template <Type type>
void lauum(Handle handle, Fill fill, int n, Address address, int lead, Address, int, Address info) {
  const Algebra algebra = algebraFor(handle, type);
  const Matrix a = givenMatrixOf(address, lead, n, n);
  const Temporary full(algebra.queue, type, n, n);
  algebra.setIdentity(n, n, full.matrix);
  algebra.copy(n, n, a, full.matrix, triangleOf(fill, Mirror::Hermitian), triangleOf(fill));
  const Matrix upper = fill == CUBLAS_FILL_MODE_UPPER ? full.matrix : adjoint(full.matrix);
  algebra.multiply(1, upper, adjoint(upper), 0, a, n, n, n, triangleOf(fill, Mirror::Hermitian));
  algebra.clearInfo(info);
}

}  // namespace

FERRY_QUERIED_ROUTINE(potrf, potrf, Fill, int, Address, int)
FERRY_QUERIED_ROUTINE(potri, potri, Fill, int, Address, int)
FERRY_QUERIED_ROUTINE(lauum, lauum, Fill, int, Address, int)
FERRY_ROUTINE(potrs, potrs)
FERRY_ROUTINE(potrfBatched, potrfBatched)
FERRY_ROUTINE(potrsBatched, potrsBatched)
FERRY_X_ROUTINE(potrf, xpotrf, Params, Fill, Size, Type, Address, Size, Type)
FERRY_X_ROUTINE(trtri, xtrtri, Fill, cublasDiagType_t, Size, Type, Address, Size)
FERRY_CALL(DnXpotrs, xpotrs)

}  // namespace ferry::cusolver
