// Incomplete LU and Cholesky factorisations with no fill. They run on the host.
#include <functional>

#include "libraries/common/incomplete_lu.h"
#include "libraries/cusparse/entry.h"

namespace ferry::cusparse {
namespace {

using Complex = std::complex<double>;
using MatDescr = cusparseMatDescr_t;

// Both csrilu02Info_t and csric02Info_t.
struct FactorInfo {
  bool isAnalysed = false;
  int zeroPivot = -1;  // From the matrix's index base.
  PivotRule<Complex> rule;
};

Memory arraysOf(Handle handle) { return {true, use(handle).stream}; }
Memory scalarsOf(Handle handle) { return {use(handle).pointerMode == CUSPARSE_POINTER_MODE_DEVICE, handle->stream}; }

Pattern readSorted(Handle handle, int order, int entries, MatDescr descriptor, const int* starts, const int* columns) {
  require(given(descriptor).kind == CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED);
  Pattern a = readPattern(arraysOf(handle), {order, order, entries, starts, columns, descriptor->indexBase});
  for (Index row = 0; row < order; ++row) {
    const auto first = a.columnOf.begin() + a.starts[row], end = a.columnOf.begin() + a.starts[row + 1];
    requireOfInput(std::adjacent_find(first, end, std::greater_equal()) == end,
                   "csrilu02 and csric02 need each row's columns sorted, and none twice");
  }
  return a;
}

// It says whether to use levels, and the result is the same.
void requirePolicy(int policy) { require(policy == 0 || policy == 1); }

void querySize(Handle handle, int order, int entries, MatDescr descriptor, const void*, const int*, const int*,
               FactorInfo* info, int* bytes) {
  use(handle);
  require(order >= 0 && entries >= 0 && descriptor && info);
  given(bytes) = kTokenBytes;
}

// Finds the first row that has no entry on the diagonal.
void findStructuralZero(Handle handle, int order, int entries, MatDescr descriptor, const void*, const int* starts,
                        const int* columns, FactorInfo* info, int policy) {
  requirePolicy(policy);
  given(info).isAnalysed = false;
  const Pattern a = readSorted(handle, order, entries, descriptor, starts, columns);
  int row = 0;
  while (row < order && a.find(row, row) >= 0) ++row;
  info->zeroPivot = row < order ? row + descriptor->indexBase : -1;
  info->isAnalysed = true;
}

template <class T>
T narrowed(Complex value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

// These two give the first zero pivot.
template <class T>
std::optional<Index> lu(Csr<T>& a, const FactorInfo& info) {
  PivotRule<T> rule{info.rule.tolerance};
  if (info.rule.boost) rule.boost = narrowed<T>(*info.rule.boost);
  return factorIncompleteLu(a, rule).zeroPivot;
}

// Row by row, in the lower triangle alone. A pivot that is not positive counts as zero.
template <class T>
std::optional<Index> cholesky(Csr<T>& a, const FactorInfo&) {
  std::optional<Index> zeroPivot;
  std::vector<T> known(a.rows());  // The row so far, by column.
  std::vector<double> roots(a.rows());
  for (Index row = 0; row < a.rows(); ++row) {
    for (const Index entry : a.entriesOf(row)) {
      const Index column = a.columnOf[entry];
      if (column > row) break;
      Complex rest = a.values[entry];
      for (Index term = a.starts[column]; term < a.starts[column + 1] && a.columnOf[term] < column; ++term)
        rest -= Complex(known[a.columnOf[term]]) * std::conj(Complex(a.values[term]));
      if (column == row) roots[row] = std::sqrt(rest.real());
      known[column] = a.values[entry] = narrowed<T>(column == row ? roots[row] : rest / roots[column]);
    }
    if (!zeroPivot && !(roots[row] > 0)) zeroPivot = row;
    for (const Index entry : a.entriesOf(row)) known[a.columnOf[entry]] = {};
  }
  return zeroPivot;
}

template <class T, auto method>
void factor(Handle handle, int order, int entries, MatDescr descriptor, T* values, const int* starts,
            const int* columns, FactorInfo* info, int policy) {
  requirePolicy(policy);
  requireOfInput(given(info).isAnalysed, "csrilu02 and csric02 need their analysis first");
  Csr<T> a{readSorted(handle, order, entries, descriptor, starts, columns), arraysOf(handle).read(values, entries)};
  const std::optional<Index> zeroPivot = method(a, *info);
  info->zeroPivot = zeroPivot ? static_cast<int>(*zeroPivot) + descriptor->indexBase : -1;
  arraysOf(handle).write(values, a.values);
}

template <class T>
void setBoost(Handle handle, FactorInfo* info, int isEnabled, const double* tolerance, const T* boost) {
  const Memory scalars = scalarsOf(handle);
  given(info).rule = {};
  if (isEnabled) info->rule = {std::max(scalars.read(tolerance, 1)[0], 0.0), Complex(scalars.read(boost, 1)[0])};
}

void getZeroPivot(Handle handle, FactorInfo* info, int* position) {
  scalarsOf(handle).write(position, {given(info).zeroPivot});
  require(info->zeroPivot < 0, CUSPARSE_STATUS_ZERO_PIVOT);
}

}  // namespace

#define FERRY_FACTORISATION(name, T, method)      \
  FERRY_CALL(name##_bufferSize, querySize)        \
  FERRY_CALL(name##_analysis, findStructuralZero) \
  FERRY_CALL(name, factor<T, method<T>>)
#define FERRY_TYPE(letter, T)                       \
  FERRY_FACTORISATION(letter##csrilu02, T, lu)      \
  FERRY_FACTORISATION(letter##csric02, T, cholesky) \
  FERRY_CALL(letter##csrilu02_numericBoost, setBoost<T>)
FERRY_TYPE(S, float)
FERRY_TYPE(D, double)
FERRY_TYPE(C, std::complex<float>)
FERRY_TYPE(Z, std::complex<double>)

#define FERRY_INFO(Name, name)                            \
  FERRY_CALL(Create##Name##Info, createEmpty<FactorInfo>) \
  FERRY_CALL(Destroy##Name##Info, destroy<FactorInfo>)    \
  FERRY_CALL(X##name##_zeroPivot, getZeroPivot)
FERRY_INFO(Csrilu02, csrilu02)
FERRY_INFO(Csric02, csric02)

}  // namespace ferry::cusparse
