// Incomplete factors are right if their product equals the matrix wherever that has an entry.
#include "tests/libraries/cusparse/matrices.h"

namespace {

constexpr int kOrder = 23, kUseLevels = 1;

class Preconditioners : public Sparse {
 protected:
  void SetUp() override {
    Sparse::SetUp();
    ASSERT_OK(call("cusparseCreateMatDescr", &descriptor));
    ASSERT_OK(call("cusparseCreateCsrilu02Info", &luInfo));
    ASSERT_OK(call("cusparseCreateCsric02Info", &choleskyInfo));
  }

  void TearDown() override {
    EXPECT_OK(call("cusparseDestroyCsric02Info", choleskyInfo));
    EXPECT_OK(call("cusparseDestroyCsrilu02Info", luInfo));
    EXPECT_OK(call("cusparseDestroyMatDescr", descriptor));
    Sparse::TearDown();
  }

  void* infoOf(const std::string& method) const { return method == "csrilu02" ? luInfo : choleskyInfo; }

  int step(const std::string& method, const char* suffix, const SparseMatrix& a, auto... last) {
    return run(letter + method + suffix, static_cast<int>(a.arrays.outer.size()) - 1, a.arrays.count(), descriptor,
               a.values.get(), a.outer.get(), a.inner.get(), infoOf(method), last...);
  }

  void analyse(const std::string& method, const SparseMatrix& a) {
    int size = 0;
    ASSERT_OK(call("cusparseSetMatIndexBase", descriptor, a.form.base));
    ASSERT_OK(step(method, "_bufferSize", a, &size));
    bytes = size, work = buffer();
    ASSERT_OK(step(method, "_analysis", a, kUseLevels, work));
  }

  HostMatrix factored(const std::string& method, const HostMatrix& matrix, cusparseIndexBase_t base = {}) {
    const SparseMatrix a(matrix, type, {.base = base});
    analyse(method, a);
    EXPECT_OK(step(method, "", a, kUseLevels, work));
    const HostMatrix values = a.values.read();
    HostMatrix result = 0.0 * matrix;
    for (int i = 0; i < matrix.rows; ++i) {
      for (int k = a.arrays.outer[i] - base; k < a.arrays.outer[i + 1] - base; ++k)
        result(i, a.arrays.inner[k] - base) = values(k, 0, N);
    }
    return result;
  }

  int zeroPivot(const std::string& method) {
    int position = 99;
    const int status = run("X" + method + "_zeroPivot", infoOf(method), &position);
    EXPECT_EQ(status, position < 0 ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ZERO_PIVOT);
    return position;
  }

  static HostMatrix within(const HostMatrix& pattern, const HostMatrix& a) {
    return tabulate(a.rows, a.columns, [&](int i, int j) { return pattern(i, j, N) == 0.0 ? 0 : a(i, j, N); });
  }

  // Its second pivot is zero.
  const HostMatrix singular = tabulate(3, 3, [](int i, int j) { return i == j || i + j == 1; });
  void *descriptor = nullptr, *luInfo = nullptr, *choleskyInfo = nullptr, *work = nullptr;
};

TEST_P(Preconditioners, IncompleteLu) {
  for (const auto base : {CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE}) {
    const HostMatrix a = sparse(kOrder, kOrder) + 40.0 * identity(kOrder), both = factored("csrilu02", a, base);
    EXPECT_TRUE(near(within(a, banded(both, kOrder, 0, true) * banded(both, 0, kOrder)), a));
    EXPECT_EQ(zeroPivot("csrilu02"), -1);
  }
}

TEST_P(Preconditioners, IncompleteCholeskyKeepsToTheLowerTriangle) {
  const HostMatrix noise = sparse(kOrder, kOrder), above = banded(noise, -1, kOrder),
                   lower = banded(noise, kOrder, -1) + 40.0 * identity(kOrder),
                   result = factored("csric02", lower + above), l = banded(result, kOrder, 0);
  EXPECT_TRUE(near(within(lower, l * after(C, l)), lower));
  EXPECT_TRUE(near(banded(result, -1, kOrder), above));
  EXPECT_EQ(zeroPivot("csric02"), -1);
}

TEST_P(Preconditioners, ZeroPivotsCountFromTheBase) {
  for (const std::string method : {"csrilu02", "csric02"}) {
    factored(method, singular, CUSPARSE_INDEX_BASE_ONE);
    EXPECT_EQ(zeroPivot(method), 2);
    const SparseMatrix gapped(tabulate(4, 4, [](int i, int j) { return j == 0 || (i == j && i != 2); }), type);
    analyse(method, gapped);
    EXPECT_EQ(zeroPivot(method), 2);
  }
  factored("csric02", singular + tabulate(3, 3, [](int i, int j) { return i + j == 1; }));
  EXPECT_EQ(zeroPivot("csric02"), 1) << "of a negative pivot";
}

TEST_P(Preconditioners, BoostReplacesSmallPivots) {
  const double tolerance = 0.25;
  ASSERT_OK(run(letter + "csrilu02_numericBoost", luInfo, 1, &tolerance, alphaOnHost.bytes.data()));
  HostMatrix wanted = singular;
  wanted(1, 1) = alpha;
  EXPECT_TRUE(near(factored("csrilu02", singular), wanted));
  EXPECT_EQ(zeroPivot("csrilu02"), -1);
}

TEST_P(Preconditioners, FerryRejectsBadIndices) {
  const DeviceArray<int> starts({0, 2, 3});
  for (const std::vector<int>& columns : {std::vector{1, 0, 1}, {0, 0, 1}, {0, 2, 1}, {-1, 0, 1}}) {
    EXPECT_EQ(run(letter + "csrilu02_analysis", 2, 3, descriptor, work, starts.get(), DeviceArray(columns).get(),
                  luInfo, kUseLevels, work),
              CUSPARSE_STATUS_INVALID_VALUE);
  }
}

FOR_EACH_TYPE(Preconditioners);

}  // namespace
