// Eigenvalues and eigenvectors. Whichever method a call names, it gets LAPACK's, or Jacobi's for a batch of small
// matrices.
#include <algorithm>
#include <optional>
#include <ranges>

#include "libraries/cusolver/host.h"
#include "libraries/cusolver/jacobi.h"

namespace ferry::cusolver {
namespace {

template <Type type>
using RealOf = std::conditional_t<type == CUDA_R_32F || type == CUDA_C_32F, float, double>;

// Which of the values a call wants: all, those in (low, high], or those numbered from `first` to `last`, from 1.
struct Range {
  cusolverEigRange_t kind = CUSOLVER_EIG_RANGE_ALL;
  double low = 0, high = 0;
  Size first = 0, last = 0;

  void validate(Size order) const {
    require(kind == CUSOLVER_EIG_RANGE_ALL || (kind == CUSOLVER_EIG_RANGE_V && low < high) ||
            (kind == CUSOLVER_EIG_RANGE_I && first >= 1 && last <= order && first <= last + (order == 0)));
  }

  // The start and the end of those.
  std::pair<Size, Size> within(const HostMatrix& values) const {
    const auto upTo = [&](double limit) {
      return std::ranges::count_if(std::views::iota(0, values.rows), [&](int i) { return values.valueAt(i) <= limit; });
    };
    if (kind == CUSOLVER_EIG_RANGE_V) return {upTo(low), upTo(high)};
    return kind == CUSOLVER_EIG_RANGE_I ? std::pair(first - 1, last) : std::pair<Size, Size>(0, values.rows);
  }
};

// A x = lambda x; or if there is a B, one of the three generalised problems.
struct Hermitian {
  EigMode mode;
  Fill fill;
  Size order;
  Matrix a, values;
  Address info;
  Range range = {};
  std::optional<Matrix> b = {};
  cusolverEigType_t problem = CUSOLVER_EIG_TYPE_1;

  // Gives how many values it has found.
  Size solveOnHost(const Algebra& algebra, Size index = 0) const {
    const auto& [queue, type, batches] = algebra;
    const bool hasVectors = wantsVectors(mode);
    const char letter = letterOf(fill);
    range.validate(order);
    require(problem >= CUSOLVER_EIG_TYPE_1 && problem <= CUSOLVER_EIG_TYPE_3);
    if (hasVectors) requireCountable(order, order, 2);
    HostMatrix vectors(queue, type, order, order, memberOf(a, index)), spectrum(infoOf(type).real, order, 1);
    int outcome = 0;
    if (order > 0 && b) {
      HostMatrix factor(queue, type, order, order, *b);
      outcome = lapackFor(type).generalisedEigen(problem, hasVectors, letter, vectors.rows, vectors.data(),
                                                 factor.data(), spectrum.data());
      factor.send(queue, *b);
    } else if (order > 0) {
      outcome = lapackFor(type).hermitianEigen(hasVectors, letter, vectors.rows, vectors.data(), spectrum.data());
    }
    sendInfo(queue, outcome, info, index);
    const auto [start, end] = range.within(spectrum);
    spectrum.crop(start, end - start, 0, 1);
    spectrum.send(queue, memberOf(values, index));
    vectors.crop(0, order, start, hasVectors ? end - start : 0);
    vectors.send(queue, memberOf(a, index));
    return end - start;
  }

  void solveBatch(const Algebra& algebra) const {
    if (order > 0 && suitsJacobi(algebra, order, order)) {
      const int side = static_cast<int>(order);
      return runJacobi(
          algebra, "eigen",
          {letterOf(fill) == 'L' ? a : adjoint(a), values, {}, wantsVectors(mode) ? a : Matrix{}, side, side, info});
    }
    for (Size i = 0; i < algebra.batches; ++i) solveOnHost(algebra, i);
  }
};

Hermitian hermitianOf(EigMode mode, Fill fill, Size n, Address a, Size lead, Address values, Address info,
                      Range range = {}) {
  return {mode, fill, n, batchOf(a, lead, n, n), valuesAt(values, n), info, range};
}

Algebra algebraWithValues(Handle handle, Type type, Type valueType, Type computed, Size batches = 1) {
  const Algebra algebra = algebraFor(handle, type, {computed}, batches);
  require(valueType == infoOf(type).real);
  return algebra;
}

template <Type type>
void syevd(Handle handle, EigMode mode, Fill fill, int n, Address a, int lead, Address values, Address, int,
           Address info) {
  hermitianOf(mode, fill, n, a, lead, values, info).solveOnHost(algebraFor(handle, type));
}

template <Type type>
void syevjBatched(Handle handle, EigMode mode, Fill fill, int n, Address a, int lead, Address values, Address, int,
                  Address info, syevjInfo_t, int count) {
  hermitianOf(mode, fill, n, a, lead, values, info).solveBatch(algebraFor(handle, type, {}, count));
}

template <Type type>
void syevdx(Handle handle, EigMode mode, cusolverEigRange_t kind, Fill fill, int n, Address a, int lead,
            RealOf<type> low, RealOf<type> high, int first, int last, int* found, Address values, Address, int,
            Address info) {
  require(found);
  const Hermitian hermitian = hermitianOf(mode, fill, n, a, lead, values, info, {kind, low, high, first, last});
  *found = static_cast<int>(hermitian.solveOnHost(algebraFor(handle, type)));
}

template <Type type>
void sygvdx(Handle handle, cusolverEigType_t problem, EigMode mode, cusolverEigRange_t kind, Fill fill, int n,
            Address a, int aLead, Address b, int bLead, RealOf<type> low, RealOf<type> high, int first, int last,
            int* found, Address values, Address, int, Address info) {
  require(found);
  Hermitian hermitian = hermitianOf(mode, fill, n, a, aLead, values, info, {kind, low, high, first, last});
  hermitian.b = givenMatrixOf(b, bLead, n, n);
  hermitian.problem = problem;
  *found = static_cast<int>(hermitian.solveOnHost(algebraFor(handle, type)));
}

template <Type type>
void sygvd(Handle handle, cusolverEigType_t problem, EigMode mode, Fill fill, int n, Address a, int aLead, Address b,
           int bLead, Address values, Address, int, Address info) {
  int found = 0;
  sygvdx<type>(handle, problem, mode, CUSOLVER_EIG_RANGE_ALL, fill, n, a, aLead, b, bLead, 0, 0, 0, 0, &found, values,
               0, 0, info);
}

void xsyevBatched(Handle handle, Params, EigMode mode, Fill fill, Size n, Type type, Address a, Size lead,
                  Type valueType, Address values, Type computed, Address, size_t, void*, size_t, Address info,
                  Size count) {
  hermitianOf(mode, fill, n, a, lead, values, info)
      .solveBatch(algebraWithValues(handle, type, valueType, computed, count));
}

void xsyevd(Handle handle, Params, EigMode mode, Fill fill, Size n, Type type, Address a, Size lead, Type valueType,
            Address values, Type computed, Address, size_t, void*, size_t, Address info) {
  hermitianOf(mode, fill, n, a, lead, values, info).solveOnHost(algebraWithValues(handle, type, valueType, computed));
}

void xsyevdx(Handle handle, Params, EigMode mode, cusolverEigRange_t kind, Fill fill, Size n, Type type, Address a,
             Size lead, void* low, void* high, Size first, Size last, Size* found, Type valueType, Address values,
             Type computed, Address, size_t, void*, size_t, Address info) {
  const Algebra algebra = algebraWithValues(handle, type, valueType, computed);
  const auto limitAt = [&](void* limit) -> double {
    if (kind != CUSOLVER_EIG_RANGE_V) return 0;
    return valueType == CUDA_R_32F ? given(static_cast<float*>(limit)) : given(static_cast<double*>(limit));
  };
  require(found);
  *found = hermitianOf(mode, fill, n, a, lead, values, info, {kind, limitAt(low), limitAt(high), first, last})
               .solveOnHost(algebra);
}

// A real matrix's values may be complex numbers, or all their real parts and then the imaginary ones.
void xgeev(Handle handle, Params, EigMode leftMode, EigMode rightMode, Size n, Type type, Address aAddress, Size lead,
           Type valueType, Address values, Type leftType, Address leftAddress, Size leftLead, Type rightType,
           Address rightAddress, Size rightLead, Type computed, Address, size_t, void*, size_t, Address info) {
  const Algebra algebra = algebraFor(handle, type, {computed});
  const Queue& queue = algebra.queue;
  const Type real = infoOf(type).real;
  const Size leftOrder = wantsVectors(leftMode) ? n : 0, rightOrder = wantsVectors(rightMode) ? n : 0;
  require(valueType == type || valueType == (real == CUDA_R_32F ? CUDA_C_32F : CUDA_C_64F));
  require((!leftOrder || leftType == type) && (!rightOrder || rightType == type) && (values || n == 0));
  const Matrix leftTarget = leftOrder ? givenMatrixOf(leftAddress, leftLead, n, n) : Matrix{};
  const Matrix rightTarget = rightOrder ? givenMatrixOf(rightAddress, rightLead, n, n) : Matrix{};
  HostMatrix a(queue, type, n, n, givenMatrixOf(aAddress, lead, n, n)), spectrum(real, n, 2);
  HostMatrix left(type, leftOrder, leftOrder), right(type, rightOrder, rightOrder);
  sendInfo(queue, n ? lapackFor(type).generalEigen(a.rows, a.data(), spectrum.data(), left.data(), right.data()) : 0,
           info);
  if (valueType == type) {
    spectrum.send(queue, denseAt(values, n, 2));
  } else {
    spectrum.sendAdjoint(queue, denseAt(values, 2, n));
  }
  left.send(queue, leftTarget);
  right.send(queue, rightTarget);
}

template <Type type>
constexpr auto kSyevdxQuery = &Query<EigMode, cusolverEigRange_t, Fill, int, Address, int, RealOf<type>, RealOf<type>,
                                     int, int, int*, Address>::elements;
template <Type type>
constexpr auto kSygvdxQuery = &Query<cusolverEigType_t, EigMode, cusolverEigRange_t, Fill, int, Address, int, Address,
                                     int, RealOf<type>, RealOf<type>, int, int, int*, Address>::elements;

}  // namespace

#define FERRY_SYEV EigMode, Fill, int, Address, int, Address
#define FERRY_SYGV cusolverEigType_t, EigMode, Fill, int, Address, int, Address, int, Address
#define FERRY_XSYEV Params, EigMode, Fill, Size, Type, Address, Size, Type, Address, Type
FERRY_QUERIED_TWINS(syevd, heevd, syevd, FERRY_SYEV)
FERRY_QUERIED_TWINS(syevj, heevj, syevd, FERRY_SYEV)
FERRY_QUERIED_TWINS(syevjBatched, heevjBatched, syevjBatched, FERRY_SYEV)
FERRY_QUERIED_TWINS(sygvd, hegvd, sygvd, FERRY_SYGV)
FERRY_QUERIED_TWINS(sygvj, hegvj, sygvd, FERRY_SYGV)
FERRY_X_ROUTINE(syevd, xsyevd, FERRY_XSYEV)
FERRY_X_ROUTINE(syevBatched, xsyevBatched, FERRY_XSYEV)
FERRY_X_ROUTINE(syevdx, xsyevdx, Params, EigMode, cusolverEigRange_t, Fill, Size, Type, Address, Size, void*, void*,
                Size, Size, Size*, Type, Address, Type)
FERRY_X_ROUTINE(geev, xgeev, Params, EigMode, EigMode, Size, Type, Address, Size, Type, Address, Type, Address, Size,
                Type, Address, Size, Type)

FERRY_TWINS(syevdx, heevdx, syevdx)
FERRY_TWINS(sygvdx, hegvdx, sygvdx)
FERRY_TWINS(syevdx_bufferSize, heevdx_bufferSize, kSyevdxQuery)
FERRY_TWINS(sygvdx_bufferSize, hegvdx_bufferSize, kSygvdxQuery)

}  // namespace ferry::cusolver
