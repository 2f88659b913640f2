// Triangular solves, by level scheduling. The host analyses where the entries are; their values are read at each solve.
#include <algorithm>
#include <optional>

#include "libraries/common/device_buffer.h"
#include "libraries/cusparse/lists.h"

namespace ferry::cusparse {
namespace {

class Schedule {
 public:
  // Entries outside the triangle are ignored.
  Schedule(const Launcher& launcher, const Sparse& matrix, bool isLower)
      : order_(matrix.rows), entries_(matrix.entries) {
    std::vector<TriangleRow> rows(order_);
    for (Size i = 0; i < order_; ++i) rows[i] = {.row = i, .diagonal = -1};
    std::vector<TriangleTerm> terms;
    for (const auto [key, entry] : sortedKeysOf(launcher, matrix)) {
      require(key >= 0 && key < order_ * order_);
      TriangleRow& row = rows[key / order_];
      const Size column = key % order_;
      if (column == row.row) row.diagonal = entry;
      if (column == row.row || (column < row.row) != isLower) continue;
      if (row.firstTerm == row.endTerm) row.firstTerm = std::ssize(terms);
      terms.push_back({column, entry});
      row.endTerm = std::ssize(terms);
    }

    if (!isLower) std::ranges::reverse(rows);
    std::vector<Size> levels(order_);
    for (const TriangleRow& row : rows) {
      for (Size k = row.firstTerm; k < row.endTerm; ++k)
        levels[row.row] = std::max(levels[row.row], levels[terms[k].column] + 1);
    }
    std::ranges::stable_sort(rows, {}, [&](const TriangleRow& row) { return levels[row.row]; });
    for (Size i = 0; i < order_; ++i) {
      if (levels[rows[i].row] == std::ssize(levelStarts_)) levelStarts_.push_back(i);
    }
    levelStarts_.push_back(order_);
    rows_ = DeviceBuffer(rows), terms_ = DeviceBuffer(terms), starts_ = DeviceBuffer(levelStarts_);
  }

  bool isFor(const Sparse& matrix) const { return matrix.rows == order_ && matrix.entries == entries_; }

  // A wide level has a launch of its own. One block takes each run of narrow ones, with barriers between them.
  void run(const Launcher& launcher, Substitution system) const {
    constexpr Size kWidestForBlock = 4 * kBlockThreads;
    const Size levels = std::ssize(levelStarts_) - 1;
    const auto widthOf = [&](Size level) { return levelStarts_[level + 1] - levelStarts_[level]; };
    system.rows = rows_.address(), system.terms = terms_.address(), system.levelStarts = starts_.address();
    while (system.endLevel < levels) {
      system.firstLevel = system.endLevel++;
      const bool isWide = widthOf(system.firstLevel) > kWidestForBlock;
      while (!isWide && system.endLevel < levels && widthOf(system.endLevel) <= kWidestForBlock) ++system.endLevel;
      launcher.compute("substitute", isWide ? widthOf(system.firstLevel) : 1, &system, system.solution.columns);
    }
  }

 private:
  // Each with its entry's number.
  static std::vector<std::pair<Size, Size>> sortedKeysOf(const Launcher& launcher, const Sparse& matrix) {
    const Sizes listed(launcher, matrix.entries);
    listKeys(launcher, matrix, listed.address());
    std::vector<Size> keys(matrix.entries);
    launcher.download(keys.data(), listed.address(), keys.size() * sizeof(Size));
    std::vector<std::pair<Size, Size>> sorted(keys.size());
    for (Size entry = 0; entry < matrix.entries; ++entry) sorted[entry] = {keys[entry], entry};
    std::ranges::sort(sorted);
    return sorted;
  }

  Size order_, entries_;
  std::vector<Size> levelStarts_;
  DeviceBuffer rows_, terms_, starts_;
};

}  // namespace
}  // namespace ferry::cusparse

struct cusparseSpSMDescr {
  cusparseOperation_t operation;
  std::optional<ferry::cusparse::Schedule> schedule;
};

namespace ferry::cusparse {
namespace {

using Analysis = cusparseSpSMDescr_t;

void analyse(Handle handle, Operation operation, Operation, const void*, SpMat matrix, DnMat, DnMat, Type type, int,
             Analysis analysis) {
  const Launcher launcher(handle, type);
  const Sparse a = viewOf(matrix, operation);
  require(analysis && a.rows == a.columns);
  analysis->operation = operation;
  analysis->schedule.emplace(launcher, a, (matrix->fill == CUSPARSE_FILL_MODE_LOWER) == (operation == kAsItIs));
}

// op(A) X = alpha op(B). X may be B, if that is as it is.
void solve(Handle handle, Operation aOperation, Operation bOperation, const void* alpha, SpMat aMatrix, DnMat bMatrix,
           DnMat xMatrix, Type type, int, Analysis analysis) {
  const Launcher launcher(handle, type);
  const Sparse a = viewOf(aMatrix, aOperation);
  const Dense b = viewOf(bMatrix, bOperation), x = viewOf(xMatrix);
  const std::optional<Schedule>& schedule = given(analysis).schedule;
  if (!schedule || !schedule->isFor(a) || analysis->operation != aOperation) throw Cause::InvalidValue;
  require(b.rows == a.rows && x.rows == a.rows && b.columns == x.columns);
  if (b.values.base == x.values.base && x.rows &&
      (b.rowStride != x.rowStride || (x.columns > 1 && b.columnStride != x.columnStride)))
    refuse("SpSM in place, with B in another layout than C");
  refuseBatches({aMatrix->batches, bMatrix->batches, xMatrix->batches});
  launcher.requireTypes({a.values, b.values}, x.values);
  const auto sliceOf = [](Dense dense, Size first) {
    dense.values.base += first * dense.columnStride * dense.values.bytes;
    dense.columns = std::min(dense.columns - first, kMostBatches);
    return dense;
  };
  for (Size first = 0; first < x.columns; first += kMostBatches) {
    schedule->run(launcher, {a.values, sliceOf(b, first), sliceOf(x, first), launcher.scalarAt(alpha),
                             aMatrix->diagonal == CUSPARSE_DIAG_TYPE_UNIT});
  }
}

template <auto step>
void forVector(Handle handle, Operation operation, const void* alpha, SpMat a, DnMat b, DnMat x, Type type,
               int algorithm, Analysis analysis) {
  step(handle, operation, kAsItIs, alpha, a, b, x, type, algorithm, analysis);
}

}  // namespace

FERRY_CALL(SpSM_createDescr, createEmpty<cusparseSpSMDescr>)
FERRY_CALL(SpSM_destroyDescr, destroy<cusparseSpSMDescr>)
FERRY_CALL(SpSM_bufferSize, Query<Operation, Operation, void*, SpMat, DnMat, DnMat, Type, int, Analysis>::bytes)
FERRY_CALL(SpSM_analysis, analyse)
FERRY_CALL(SpSM_solve, solve)
FERRY_CALL(SpSV_createDescr, createEmpty<cusparseSpSMDescr>)
FERRY_CALL(SpSV_destroyDescr, destroy<cusparseSpSMDescr>)
FERRY_CALL(SpSV_bufferSize, Query<Operation, void*, SpMat, DnMat, DnMat, Type, int, Analysis>::bytes)
FERRY_CALL(SpSV_analysis, forVector<analyse>)
FERRY_CALL(SpSV_solve, forVector<solve>)

}  // namespace ferry::cusparse
