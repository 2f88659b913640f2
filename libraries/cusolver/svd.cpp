// Singular values and vectors. Whichever method a call names, it gets LAPACK's, or Jacobi's for a batch of small
// matrices.
#include <algorithm>

#include "libraries/cusolver/host.h"
#include "libraries/cusolver/jacobi.h"

namespace ferry::cusolver {
namespace {

// A = U S V*, of which a call takes the first values and vectors.
struct Decomposition {
  Size rows, columns;
  Matrix a;
  Size valueCount, leftCount, rightCount;
  Matrix values, u, v;
  Address info;
  bool isVAdjoint = false;

  void solveOnHost(const Algebra& algebra, Size index = 0) const {
    const auto& [queue, type, batches] = algebra;
    const Size least = std::min(rows, columns), most = std::max(leftCount, rightCount);
    const char job = most > least ? 'A' : most > 0 ? 'S' : 'N';
    const auto computed = [&](Size side) { return job == 'A' ? side : job == 'S' ? least : 0; };
    if (job != 'N') requireCountable(2 * std::max(rows, columns) + 3 * least, least, 1);
    HostMatrix source(queue, type, rows, columns, memberOf(a, index)), spectrum(infoOf(type).real, least, 1);
    if (least == 0) return sendInfo(queue, 0, info, index);
    HostMatrix left(type, rows, computed(rows)), right(type, computed(columns), columns);
    sendInfo(queue,
             lapackFor(type).singularValues(job, source.rows, source.columns, source.data(), spectrum.data(),
                                            left.data(), right.data()),
             info, index);
    spectrum.crop(0, valueCount, 0, 1);
    spectrum.send(queue, memberOf(values, index));
    left.crop(0, rows, 0, leftCount);
    left.send(queue, memberOf(u, index));
    right.crop(0, rightCount, 0, columns);
    (right.*(isVAdjoint ? &HostMatrix::send : &HostMatrix::sendAdjoint))(queue, memberOf(v, index));
  }

  // Of all values, and all vectors or none. The adjoint of a wide matrix is tall, and has its vectors the other way.
  void solveBatch(const Algebra& algebra) const {
    if (valueCount > 0 && suitsJacobi(algebra, rows, columns)) {
      const int m = static_cast<int>(rows), n = static_cast<int>(columns);
      return runJacobi(
          algebra, "svd",
          m >= n ? SmallProblems{a, values, u, v, m, n, info} : SmallProblems{adjoint(a), values, v, u, n, m, info});
    }
    for (Size i = 0; i < algebra.batches; ++i) solveOnHost(algebra, i);
  }
};

Matrix vectorsAt(Address base, Size lead, Size rows, Size columns) {
  return rows && columns ? batchOf(base, lead, rows, columns) : Matrix{};
}

// With V itself. `isThin` asks for only as many vectors as there are values.
Decomposition decompositionOf(EigMode mode, bool isThin, Size m, Size n, Address a, Size aLead, Address values,
                              Address u, Size uLead, Address v, Size vLead, Address info) {
  const Size least = std::min(m, n);
  const auto countOf = [&](Size side) { return !wantsVectors(mode) ? 0 : isThin ? least : side; };
  return {m,
          n,
          batchOf(a, aLead, m, n),
          least,
          countOf(m),
          countOf(n),
          valuesAt(values, least),
          vectorsAt(u, uLead, m, countOf(m)),
          vectorsAt(v, vLead, n, countOf(n)),
          info};
}

// A job is A for all vectors, S for as many as there are values, O for those in place of the matrix, or N.
void xgesvd(Handle handle, Params, signed char leftJob, signed char rightJob, Size m, Size n, Type type,
            Address aAddress, Size aLead, Type valueType, Address values, Type uType, Address u, Size uLead, Type vType,
            Address v, Size vLead, Type computed, Address, size_t, void*, size_t, Address info) {
  const Algebra algebra = algebraFor(handle, type, {uType, vType, computed});
  require(valueType == infoOf(type).real && (leftJob != 'O' || rightJob != 'O'));
  const Size least = std::min(m, n);
  const auto countOf = [&](signed char job, Size side) {
    require(job == 'A' || job == 'S' || job == 'O' || job == 'N');
    return job == 'A' ? side : job == 'N' ? 0 : least;
  };
  const Size leftCount = countOf(leftJob, m), rightCount = countOf(rightJob, n);
  const Matrix a = givenMatrixOf(aAddress, aLead, m, n);
  Decomposition{m,
                n,
                a,
                least,
                leftCount,
                rightCount,
                valuesAt(values, least),
                leftJob == 'O' ? a : vectorsAt(u, uLead, m, leftCount),
                rightJob == 'O' ? a : vectorsAt(v, vLead, rightCount, n),
                info,
                true}
      .solveOnHost(algebra);
}

template <Type type>
void gesvd(Handle handle, signed char leftJob, signed char rightJob, int m, int n, Address a, int aLead, Address values,
           Address u, int uLead, Address v, int vLead, Address, int, Address, Address info) {
  xgesvd(handle, nullptr, leftJob, rightJob, m, n, type, a, aLead, infoOf(type).real, values, type, u, uLead, type, v,
         vLead, type, 0, 0, nullptr, 0, info);
}

template <Type type>
void gesvdj(Handle handle, EigMode mode, int isThin, int m, int n, Address a, int aLead, Address values, Address u,
            int uLead, Address v, int vLead, Address, int, Address info) {
  decompositionOf(mode, isThin, m, n, a, aLead, values, u, uLead, v, vLead, info).solveOnHost(algebraFor(handle, type));
}

template <Type type>
void gesvdjBatched(Handle handle, EigMode mode, int m, int n, Address a, int aLead, Address values, Address u,
                   int uLead, Address v, int vLead, Address, int, Address info, gesvdjInfo_t, int count) {
  decompositionOf(mode, false, m, n, a, aLead, values, u, uLead, v, vLead, info)
      .solveBatch(algebraFor(handle, type, {}, count));
}

// NVIDIA's method perturbs an ill-conditioned matrix, and says by how much.
void xgesvdp(Handle handle, Params, EigMode mode, int isThin, Size m, Size n, Type type, Address a, Size aLead,
             Type valueType, Address values, Type uType, Address u, Size uLead, Type vType, Address v, Size vLead,
             Type computed, Address, size_t, void*, size_t, Address info, double* perturbation) {
  const Algebra algebra = algebraFor(handle, type, {uType, vType, computed});
  require(valueType == infoOf(type).real);
  decompositionOf(mode, isThin, m, n, a, aLead, values, u, uLead, v, vLead, info).solveOnHost(algebra);
  if (perturbation) *perturbation = 0;
}

// The largest `rank` values. The residuals tell of what NVIDIA's method loses, which LAPACK's does not.
template <Type type>
void gesvda(Handle handle, EigMode mode, int rank, int m, int n, Address a, int aLead, Stride aStride, Address values,
            Stride valueStride, Address u, int uLead, Stride uStride, Address v, int vLead, Stride vStride, Address,
            int, Address info, double* residuals, int count) {
  const Algebra algebra = algebraFor(handle, type, {}, count);
  require(rank >= 1 && rank <= std::min(m, n));
  Decomposition all = decompositionOf(mode, true, m, n, a, aLead, values, u, uLead, v, vLead, info);
  all.valueCount = rank;
  all.leftCount = all.rightCount = wantsVectors(mode) ? rank : 0;
  all.a.batchStride = aStride, all.values.batchStride = valueStride;
  all.u.batchStride = uStride, all.v.batchStride = vStride;
  for (int i = 0; i < count; ++i) all.solveOnHost(algebra, i);
  if (residuals) std::fill_n(residuals, count, 0);
}

}  // namespace

#define FERRY_SVD int, int, Address, int, Address, Address, int, Address, int
#define FERRY_XSVD Size, Size, Type, Address, Size, Type, Address, Type, Address, Size, Type, Address, Size, Type
FERRY_QUERIED_ROUTINE(gesvd, gesvd, int, int)
FERRY_QUERIED_ROUTINE(gesvdj, gesvdj, EigMode, int, FERRY_SVD)
FERRY_QUERIED_ROUTINE(gesvdjBatched, gesvdjBatched, EigMode, FERRY_SVD)
FERRY_QUERIED_ROUTINE(gesvdaStridedBatched, gesvda, EigMode, int, int, int, Address, int, Stride, Address, Stride,
                      Address, int, Stride, Address, int, Stride)
FERRY_X_ROUTINE(gesvd, xgesvd, Params, signed char, signed char, FERRY_XSVD)
FERRY_X_ROUTINE(gesvdp, xgesvdp, Params, EigMode, int, FERRY_XSVD)

}  // namespace ferry::cusolver
