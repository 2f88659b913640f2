// cuSPARSE's conversions, sorts and vectors.
#include <numeric>

#include "tests/libraries/cusparse/matrices.h"

namespace {

class Conversions : public Sparse {
 protected:
  void fill(const SparseMatrix& blank, const DenseMatrix& dense) {
    ASSERT_OK(run("DenseToSparse_bufferSize", dense.descriptor, blank.descriptor, 0, &bytes));
    void* work = buffer();
    ASSERT_OK(run("DenseToSparse_analysis", dense.descriptor, blank.descriptor, 0, work));
    ASSERT_NO_FATAL_FAILURE(blank.attachArrays());
    ASSERT_OK(run("DenseToSparse_convert", dense.descriptor, blank.descriptor, 0, work));
  }
};
FOR_EACH_TYPE(Conversions);

TEST_P(Conversions, FromDenseAndBack) {
  for (Form form : kForms) {
    for (cusparseOrder_t order : kOrders) {
      const HostMatrix whole = sparse(61, 83);
      const SparseMatrix a(whole, type, form, true);
      const DenseMatrix back(random(61, 83), type, order);
      ASSERT_NO_FATAL_FAILURE(fill(a, {whole, type, order}));
      ASSERT_OK(runWithBuffer("SparseToDense", "", a.descriptor, back.descriptor, 0));
      EXPECT_TRUE(near(back.read(), whole));
    }
  }
}

TEST_P(Conversions, FerryGivesEntriesInOrder) {
  for (Form form : kForms) {
    const HostMatrix whole = sparse(20, 30);
    const SparseMatrix a(whole, type, form, true);
    ASSERT_NO_FATAL_FAILURE(fill(a, {whole, type, CUSPARSE_ORDER_COL}));
    EXPECT_TRUE(a.hasItsIndices()) << form.format << form.base;
    EXPECT_TRUE(near(a.values.read(), a.arrays.column()));
  }
}

TEST_P(Conversions, BetweenFormats) {
  for (auto [m, n, base] : {std::tuple(50, 37, CUSPARSE_INDEX_BASE_ZERO), {1, 40, CUSPARSE_INDEX_BASE_ONE}}) {
    const HostMatrix whole = sparse(m, n);
    const SparseMatrix a(whole, type, {.base = base}), turned(whole, type, {.format = kCsc, .base = base}, true);
    const int count = a.arrays.count();
    const auto convert = [&](const std::string& name, auto last) {
      return run(name, m, n, count, a.values.get(), a.outer.get(), a.inner.get(), turned.values.get(),
                 turned.outer.get(), turned.inner.get(), type, CUSPARSE_ACTION_NUMERIC, base, 1, last);
    };
    ASSERT_OK(convert("Csr2cscEx2_bufferSize", &bytes));
    ASSERT_OK(convert("Csr2cscEx2", buffer()));
    EXPECT_TRUE(turned.hasItsIndices());
    EXPECT_TRUE(near(turned.values.read(), turned.arrays.column()));

    const DeviceArray rows{std::vector<int>(count)}, offsets{std::vector<int>(m + 1)};
    ASSERT_OK(run("Xcsr2coo", a.outer.get(), count, m, rows.get(), base));
    EXPECT_EQ(rows.read(), Arrays(whole, {.format = kCoo, .base = base}).outer);
    ASSERT_OK(run("Xcoo2csr", rows.get(), count, m, offsets.get(), base));
    EXPECT_EQ(offsets.read(), a.arrays.outer);
  }
}

TEST_P(Conversions, Vectors) {
  const HostMatrix whole = sparse(90, 1), y = random(90, 1);
  const SparseMatrix stored(after(T, whole), type);
  const DenseMatrix dense(y, type), blank(0.0 * y, type);
  cusparseSpVecDescr_t x = nullptr;
  ASSERT_OK(call("cusparseCreateSpVec", &x, int64_t{90}, int64_t{stored.arrays.count()}, stored.inner.get(),
                 stored.values.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type));
  const HostScalar dot(0, type);
  ASSERT_OK(runWithBuffer("SpVV", "", isComplex(type) ? C : N, x, dense.descriptor, dot.get(), type));
  EXPECT_TRUE(near(dot.read(type) * identity(1), after(C, whole) * y));
  ASSERT_OK(run("Scatter", x, blank.descriptor));
  EXPECT_TRUE(near(blank.read(), whole));
  ASSERT_OK(run("Axpby", alphaOnHost.get(), x, betaOnHost.get(), dense.descriptor));
  EXPECT_TRUE(near(dense.read(), alpha * whole + beta * y));
  ASSERT_OK(run("Gather", dense.descriptor, x));
  EXPECT_EQ(stored.values.read()(0, 0), dense.read()(stored.arrays.inner[0], 0));
  EXPECT_OK(call("cusparseDestroySpVec", x));
}

class Sorts : public Sparse {
 protected:
  static constexpr int kRows = 40, kColumns = 300;

  std::vector<int> indicesBelow(int limit, int count) {
    std::vector<int> indices(count);
    std::ranges::generate(indices, [&] { return generator() % limit; });
    return indices;
  }

  static std::vector<int> permuted(const std::vector<int>& values, const std::vector<int>& order) {
    std::vector<int> result;
    for (int from : order) result.push_back(values.at(from));
    return result;
  }

  static std::vector<int> stableOrder(int count, const std::function<int(int)>& key) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    return order;
  }
};
INSTANTIATE_TEST_SUITE_P(, Sorts, testing::Values(CUDA_R_32F));

TEST_P(Sorts, Coordinates) {
  for (int count : {1, 2, 256, 1001}) {
    const bool isByRow = count % 2;
    const std::vector<int> rows = indicesBelow(kRows, count), columns = indicesBelow(kColumns, count);
    const DeviceArray sortedRows(rows), sortedColumns(columns), order(rows);
    ASSERT_OK(run("Xcoosort_bufferSizeExt", kRows, kColumns, count, sortedRows.get(), sortedColumns.get(), &bytes));
    ASSERT_OK(run("CreateIdentityPermutation", count, order.get()));
    ASSERT_OK(run(isByRow ? "XcoosortByRow" : "XcoosortByColumn", kRows, kColumns, count, sortedRows.get(),
                  sortedColumns.get(), order.get(), buffer()));
    const std::vector<int> wanted = stableOrder(
        count, [&](int i) { return isByRow ? rows[i] * kColumns + columns[i] : columns[i] * kRows + rows[i]; });
    EXPECT_EQ(order.read(), wanted) << count;
    EXPECT_EQ(sortedRows.read(), permuted(rows, wanted));
    EXPECT_EQ(sortedColumns.read(), permuted(columns, wanted));
  }
}

// The permutation that goes in is moved, whatever it holds.
TEST_P(Sorts, Rows) {
  const int count = 500;
  std::vector<int> offsets = indicesBelow(count, kRows + 1);
  std::ranges::sort(offsets);
  offsets.front() = 0, offsets.back() = count;
  const std::vector<int> columns = indicesBelow(kColumns, count), labels = indicesBelow(count, count);
  const DeviceArray starts(offsets), sorted(columns), order(labels);
  cusparseMatDescr_t kind = nullptr;
  ASSERT_OK(call("cusparseCreateMatDescr", &kind));
  ASSERT_OK(run("Xcsrsort_bufferSizeExt", kRows, kColumns, count, starts.get(), sorted.get(), &bytes));
  ASSERT_OK(run("Xcsrsort", kRows, kColumns, count, kind, starts.get(), sorted.get(), order.get(), buffer()));
  const std::vector<int> wanted = stableOrder(
      count, [&](int i) { return (std::ranges::upper_bound(offsets, i) - offsets.begin()) * kColumns + columns[i]; });
  EXPECT_EQ(sorted.read(), permuted(columns, wanted));
  EXPECT_EQ(order.read(), permuted(labels, wanted));
  EXPECT_OK(call("cusparseDestroyMatDescr", kind));
}

}  // namespace
