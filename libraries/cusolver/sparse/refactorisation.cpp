// cusolverRf: LU of new values, with the orders and the pattern of an earlier A(P, Q) = L U.
#include "libraries/common/incomplete_lu.h"
#include "libraries/cusolver/sparse/calls.h"

namespace ferry::cusolver::sparse {
namespace {

enum Format : uint8_t { kByRows, kByColumns };
enum UnitDiagonal : uint8_t { kStoredInL, kStoredInU, kAssumedInL, kAssumedInU };

struct Refactoriser {
  CUcontext context;
  int format = kByRows, unitDiagonal = kStoredInL;
  double zero = 0, boost = 0;
  int factorAlgorithm = 0, solveAlgorithm = 1, fastMode = 0;  // These choose among ways to the same result.
  Csr<double> matrix, factors;                                // A(P, Q) and L - I + U, in the latter's pattern.
  bool hasBoosted = false, hasFailed = false;
};

using RfHandle = Refactoriser*;

constexpr Memory kDevice{.isDevice = true};

Refactoriser& checked(RfHandle handle) {
  require(handle, Cause::NotInitialized);
  bindContextIfNone(handle->context);
  return *handle;
}

Index orderOf(RfHandle handle) {
  requireOfInput(checked(handle).factors.rows() > 0, "cusolverRf needs its setup first");
  return handle->factors.rows();
}

void createRefactoriser(RfHandle* handle) {
  given(handle) = nullptr;
  *handle = new Refactoriser{implicitContext()};
}

void destroyRefactoriser(RfHandle handle) { delete &checked(handle); }

void setFormat(RfHandle handle, int format, int unitDiagonal) {
  require((format == kByRows || format == kByColumns) && unitDiagonal >= kStoredInL && unitDiagonal <= kAssumedInU);
  checked(handle).format = format, handle->unitDiagonal = unitDiagonal;
}

void setNumerics(RfHandle handle, double zero, double boost) {
  require(zero >= 0 && boost >= 0);
  checked(handle).zero = zero, handle->boost = boost;
}

void setAlgorithms(RfHandle handle, int factor, int solve) {
  require(factor >= 0 && factor <= 2 && solve >= 1 && solve <= 3);
  checked(handle).factorAlgorithm = factor, handle->solveAlgorithm = solve;
}

void setFastMode(RfHandle handle, int mode) {
  require(mode == 0 || mode == 1);
  checked(handle).fastMode = mode;
}

template <class T, auto... fields>
void get(RfHandle handle, std::conditional_t<true, T, decltype(fields)>*... results) {
  ((given(results) = checked(handle).*fields), ...);
}

Csr<double> readSquare(RfHandle handle, const Memory& memory, int order, int entries, const int* starts,
                       const int* indices, const double* values) {
  require(order > 0);
  const Csr<double> stored{readPattern(memory, {order, order, entries, starts, indices}), memory.read(values, entries)};
  return handle->format == kByColumns ? transposeOf(stored) : stored;
}

// L - I + U, with the unit diagonal moved to L if it is U's.
Csr<double> bundled(const Csr<double>& lower, const Csr<double>& upper, bool isUpperUnit) {
  requireOfInput(partOf(lower, std::less()).entries() == 0 && partOf(upper, std::greater()).entries() == 0,
                 "cusolverRf needs a lower triangle for L, and an upper one for U");
  const Csr<double> strict = isUpperUnit ? partOf(upper, std::less()) : partOf(lower, std::greater());
  Csr<double> both = sumOf({&strict, isUpperUnit ? &lower : &upper});
  const auto pivotOf = [&](Index row) { return both.values[both.find(row, row)]; };
  for (Index row = 0; isUpperUnit && row < both.rows(); ++row) {
    for (const Index entry : both.entriesOf(row)) {
      const Index column = both.columnOf[entry];
      if (column < row) both.values[entry] /= pivotOf(column);
      if (column > row) both.values[entry] *= pivotOf(row);
    }
  }
  return both;
}

// A(P, Q), in the factors' pattern.
Csr<double> assembled(const Pattern& pattern, const Csr<double>& a, const IndexList& p, const IndexList& q) {
  const IndexList newColumnOf = inverseOf(q);
  Csr<double> result{pattern, std::vector<double>(pattern.entries())};
  for (Index row = 0; row < a.rows(); ++row) {
    for (const Index entry : a.entriesOf(p[row])) {
      const Index place = pattern.find(row, newColumnOf[a.columnOf[entry]]);
      requireOfInput(place >= 0 || a.values[entry] == 0, "cusolverRf's matrix has an entry that L and U lack");
      if (place >= 0) result.values[place] += a.values[entry];
    }
  }
  return result;
}

template <Place kPlace>
void setUp(int order, int entries, const int* starts, const int* columns, const double* values, int lowerEntries,
           const int* lowerStarts, const int* lowerColumns, const double* lowerValues, int upperEntries,
           const int* upperStarts, const int* upperColumns, const double* upperValues, const int* p, const int* q,
           RfHandle handle) {
  checked(handle);
  const Memory memory{kPlace == Place::Device};
  const Csr<double> a = readSquare(handle, memory, order, entries, starts, columns, values),
                    lower = readSquare(handle, memory, order, lowerEntries, lowerStarts, lowerColumns, lowerValues),
                    upper = readSquare(handle, memory, order, upperEntries, upperStarts, upperColumns, upperValues);
  Csr<double> factors =
      bundled(lower, upper, handle->unitDiagonal == kStoredInU || handle->unitDiagonal == kAssumedInU);
  handle->matrix = assembled(factors, a, readOrder(memory, p, order), readOrder(memory, q, order));
  handle->factors = std::move(factors);
  handle->hasFailed = false;
}

void resetValues(int order, int entries, const int* starts, const int* columns, const double* values, const int* p,
                 const int* q, RfHandle handle) {
  require(order == orderOf(handle));
  handle->matrix = assembled(handle->factors, readSquare(handle, kDevice, order, entries, starts, columns, values),
                             readOrder(kDevice, p, order), readOrder(kDevice, q, order));
}

// The host has no parallelism to look for.
void requireSetup(RfHandle handle) { orderOf(handle); }

void refactor(RfHandle handle) {
  orderOf(handle);
  PivotRule<double> rule{handle->zero};
  if (handle->boost > 0) rule.boost = handle->boost;
  handle->factors.values = handle->matrix.values;
  const Elimination outcome = factorIncompleteLu(handle->factors, rule);
  handle->hasBoosted = outcome.hasBoosted;
  handle->hasFailed = outcome.zeroPivot || outcome.hasDroppedFill;
  require(!outcome.zeroPivot, CUSOLVER_STATUS_ZERO_PIVOT);
  requireOfInput(!outcome.hasDroppedFill, "cusolverRf's L and U lack entries that the elimination fills");
}

void solveInPlace(RfHandle handle, const int* p, const int* q, int count, double*, int, double* vectors, int lead) {
  const Index order = orderOf(handle);
  require(count >= 0 && lead >= order && vectors);
  requireOfInput(!handle->hasFailed, "cusolverRf cannot solve, since its refactorisation failed");
  const IndexList rowOrder = readOrder(kDevice, p, order), newColumnOf = inverseOf(readOrder(kDevice, q, order));
  for (Index i = 0; i < count; ++i) {
    double* vector = vectors + i * lead;
    const std::vector<double> b = gathered(kDevice.read(vector, order), rowOrder);
    kDevice.write(vector, gathered(solveBundled(handle->factors, b), newColumnOf));
  }
}

}  // namespace

FERRY_CALL(RfCreate, createRefactoriser)
FERRY_CALL(RfDestroy, destroyRefactoriser)
FERRY_CALL(RfSetMatrixFormat, setFormat)
FERRY_CALL(RfGetMatrixFormat, get<int, &Refactoriser::format, &Refactoriser::unitDiagonal>)
FERRY_CALL(RfSetNumericProperties, setNumerics)
FERRY_CALL(RfGetNumericProperties, get<double, &Refactoriser::zero, &Refactoriser::boost>)
FERRY_CALL(RfGetNumericBoostReport, get<int, &Refactoriser::hasBoosted>)
FERRY_CALL(RfSetAlgs, setAlgorithms)
FERRY_CALL(RfGetAlgs, get<int, &Refactoriser::factorAlgorithm, &Refactoriser::solveAlgorithm>)
FERRY_CALL(RfSetResetValuesFastMode, setFastMode)
FERRY_CALL(RfGetResetValuesFastMode, get<int, &Refactoriser::fastMode>)
FERRY_CALL(RfSetupHost, setUp<Place::Host>)
FERRY_CALL(RfSetupDevice, setUp<Place::Device>)
FERRY_CALL(RfResetValues, resetValues)
FERRY_CALL(RfAnalyze, requireSetup)
FERRY_CALL(RfRefactor, refactor)
FERRY_CALL(RfSolve, solveInPlace)

}  // namespace ferry::cusolver::sparse
