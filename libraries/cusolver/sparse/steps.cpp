// The low-level calls, which analyse, factor and solve in separate steps. They keep the matrix's own order.
#include <variant>

#include "libraries/cusolver/sparse/calls.h"

namespace ferry::cusolver::sparse {
namespace {

template <class T>
struct Work {
  Csr<T> matrix;         // From QR's setup.
  LuFactors<T> factors;  // Cholesky and QR fill only the base.
};

// The info of each of the three factorisations. It has no rows until the analysis.
struct Info {
  int rows = 0, columns = 0, entries = 0;
  std::variant<Work<double>, Work<std::complex<double>>> work;
};

void requireAnalysed(Info* info, int rows, int columns, int entries) {
  requireOfInput(given(info).rows > 0 && info->rows == rows && info->columns == columns && info->entries == entries,
                 "a sparse factorisation needs the analysis of a matrix of the same size first");
}

template <class T>
const LuFactors<Wide<T>>& factorsOf(Info* info) {
  const auto* work = std::get_if<Work<Wide<T>>>(&given(info).work);
  requireOfInput(work && !work->factors.pivots.empty(), "a sparse matrix must first be factored, in the same type");
  return work->factors;
}

template <class T>
LuFactors<Wide<T>>& newFactorsOf(Info* info) {
  return info->work.emplace<Work<Wide<T>>>().factors;
}

// Only checks the pattern: Eigen analyses it as it factors.
template <Place kPlace>
void analyse(SpHandle handle, int rows, int columns, int entries, Descriptor descriptor, const int* starts,
             const int* columnOf, Info* info) {
  readPattern(memoryOf(handle, kPlace), descriptor, {rows, columns, entries, starts, columnOf});
  requireOfInput(rows >= columns, "sparse QR needs at least as many rows as columns");
  given(info) = {rows, columns, entries};
}

template <Place kPlace>
void analyseSquare(SpHandle handle, int order, int entries, Descriptor descriptor, const int* starts,
                   const int* columnOf, Info* info) {
  analyse<kPlace>(handle, order, order, entries, descriptor, starts, columnOf, info);
}

template <class T>
void query(SpHandle handle, int rows, int columns, int entries, Descriptor, const T*, const int*, const int*,
           Info* info, size_t* internalBytes, size_t* bufferBytes) {
  memoryOf(handle, Place::Host);
  requireAnalysed(info, rows, columns, entries);
  given(internalBytes) = given(bufferBytes) = kTokenBytes;
}

template <class T>
void querySquare(SpHandle handle, int order, int entries, Descriptor descriptor, const T* values, const int* starts,
                 const int* columnOf, Info* info, size_t* internalBytes, size_t* bufferBytes) {
  query(handle, order, order, entries, descriptor, values, starts, columnOf, info, internalBytes, bufferBytes);
}

template <class T>
void findZeroPivot(SpHandle handle, Info* info, Real<T> tolerance, int* position) {
  memoryOf(handle, Place::Host);
  given(position) = factorsOf<T>(info).firstPivotWithin(tolerance);
}

template <class T, Place kPlace>
void solve(SpHandle handle, int rows, int columns, const T* b, T* x, Info* info) {
  const Memory memory = memoryOf(handle, kPlace);
  requireAnalysed(info, rows, columns, given(info).entries);
  writeNarrow(memory, x, solutionOf(factorsOf<T>(info), readWide(memory, b, rows)));
}

template <class T, Place kPlace>
void solveSquare(SpHandle handle, int order, const T* b, T* x, Info* info) {
  solve<T, kPlace>(handle, order, order, b, x, info);
}

template <class T, Place kPlace>
void cholesky(SpHandle handle, int order, int entries, Descriptor descriptor, const T* values, const int* starts,
              const int* columnOf, Info* info) {
  const auto a = readMatrix(memoryOf(handle, kPlace), descriptor, {order, order, entries, starts, columnOf}, values);
  requireAnalysed(info, order, order, entries);
  newFactorsOf<T>(info) = {factorCholesky(a)};
}

template <class T>
void getDiagonal(SpHandle handle, Info* info, Real<T>* diagonal) {
  writeNarrow(memoryOf(handle, Place::Device), diagonal, factorsOf<T>(info).pivots);
}

// Takes A - shift I.
template <class T, Place kPlace>
void setUpQr(SpHandle handle, int rows, int columns, int entries, Descriptor descriptor, const T* values,
             const int* starts, const int* columnOf, T shift, Info* info) {
  const Memory memory = memoryOf(handle, kPlace);
  requireAnalysed(info, rows, columns, entries);
  info->work = Work<Wide<T>>{
      readMatrix(memory, descriptor, {rows, columns, entries, starts, columnOf}, values, -Wide<T>(shift))};
}

// It also solves, if it is given the vectors.
template <class T, Place kPlace>
void qr(SpHandle handle, int rows, int columns, int entries, const T* b, T* x, Info* info) {
  memoryOf(handle, kPlace);
  requireAnalysed(info, rows, columns, entries);
  auto* work = std::get_if<Work<Wide<T>>>(&info->work);
  requireOfInput(work && work->matrix.rows() > 0, "csrqrFactor needs csrqrSetup first, in the same type");
  work->factors = {factorQr(work->matrix)};
  if (b && x) solve<T, kPlace>(handle, rows, columns, b, x, info);
}

template <class T>
void lu(SpHandle handle, int order, int entries, Descriptor descriptor, const T* values, const int* starts,
        const int* columnOf, Info* info, Real<T> threshold) {
  const Memory host = memoryOf(handle, Place::Host);
  requireAnalysed(info, order, order, entries);
  require(threshold >= 0 && threshold <= 1);
  newFactorsOf<T>(info) =
      factorLu(readMatrix(host, descriptor, {order, order, entries, starts, columnOf}, values), threshold);
}

template <class T>
const Csr<T>& bundledOf(const LuFactors<T>& factors) {
  requireOfInput(factors.bundled != nullptr, "there are no LU factors: the matrix is singular, or was not factored");
  require(factors.bundled->entries() < INT32_MAX, Cause::NotSupported);
  return *factors.bundled;
}

// L's unit diagonal is neither counted nor extracted.
void countLu(SpHandle handle, int* inLower, int* inUpper, Info* info) {
  memoryOf(handle, Place::Host);
  const auto count = [&](const auto& work) {
    const auto& both = bundledOf(work.factors);
    given(inLower) = static_cast<int>(partOf(both, std::greater()).entries());
    given(inUpper) = static_cast<int>(both.entries()) - *inLower;
  };
  std::visit(count, given(info).work);
}

template <class T>
void extractLu(SpHandle handle, int* rowOrder, int* columnOrder, Descriptor lower, T* lowerValues, int* lowerStarts,
               int* lowerColumns, Descriptor upper, T* upperValues, int* upperStarts, int* upperColumns, Info* info) {
  const Memory host = memoryOf(handle, Place::Host);
  const auto& factors = factorsOf<T>(info);
  writeCsr(partOf(bundledOf(factors), std::greater()), lower, lowerValues, lowerStarts, lowerColumns);
  writeCsr(partOf(bundledOf(factors), std::less_equal()), upper, upperValues, upperStarts, upperColumns);
  writeNarrow(host, rowOrder, factors.rowOrder);
  writeNarrow(host, columnOrder, naturalOrder(info->columns));
}

}  // namespace

#define FERRY_INFO(name)                        \
  FERRY_CALL(SpCreate##name, createEmpty<Info>) \
  FERRY_CALL(SpDestroy##name, libraries::destroy<Info>)

#define FERRY_CHOLESKY_AND_QR(suffix, place)                     \
  FERRY_INFO(CsrcholInfo##suffix)                                \
  FERRY_CALL(SpXcsrcholAnalysis##suffix, analyseSquare<place>)   \
  FERRY_SPARSE_ROUTINE(csrcholBufferInfo##suffix, querySquare)   \
  FERRY_SPARSE_ROUTINE(csrcholFactor##suffix, cholesky, place)   \
  FERRY_SPARSE_ROUTINE(csrcholZeroPivot##suffix, findZeroPivot)  \
  FERRY_SPARSE_ROUTINE(csrcholSolve##suffix, solveSquare, place) \
  FERRY_INFO(CsrqrInfo##suffix)                                  \
  FERRY_CALL(SpXcsrqrAnalysis##suffix, analyse<place>)           \
  FERRY_SPARSE_ROUTINE(csrqrBufferInfo##suffix, query)           \
  FERRY_SPARSE_ROUTINE(csrqrSetup##suffix, setUpQr, place)       \
  FERRY_SPARSE_ROUTINE(csrqrFactor##suffix, qr, place)           \
  FERRY_SPARSE_ROUTINE(csrqrZeroPivot##suffix, findZeroPivot)    \
  FERRY_SPARSE_ROUTINE(csrqrSolve##suffix, solve, place)
FERRY_CHOLESKY_AND_QR(, Place::Device)
FERRY_CHOLESKY_AND_QR(Host, Place::Host)
FERRY_SPARSE_ROUTINE(csrcholDiag, getDiagonal)

FERRY_INFO(CsrluInfoHost)
FERRY_CALL(SpXcsrluAnalysisHost, analyseSquare<Place::Host>)
FERRY_SPARSE_ROUTINE(csrluBufferInfoHost, querySquare)
FERRY_SPARSE_ROUTINE(csrluFactorHost, lu)
FERRY_SPARSE_ROUTINE(csrluZeroPivotHost, findZeroPivot)
FERRY_SPARSE_ROUTINE(csrluSolveHost, solveSquare, Place::Host)
FERRY_CALL(SpXcsrluNnzHost, countLu)
FERRY_SPARSE_ROUTINE(csrluExtractHost, extractLu)

}  // namespace ferry::cusolver::sparse
