// cusolverRf, on matrices that are made from their factors.
#include "tests/libraries/sparse_solvers/solver.h"

namespace {

enum UnitDiagonal : int { kStoredInL, kStoredInU, kAssumedInL, kAssumedInU };

class Refactorisation : public SparseSolver {
 protected:
  void SetUp() override {
    SparseSolver::SetUp();
    ASSERT_OK(call("cusolverRfCreate", &rf));
    std::ranges::shuffle(p, generator), std::ranges::shuffle(q, generator);
  }

  void TearDown() override {
    EXPECT_OK(call("cusolverRfDestroy", rf));
    SparseSolver::TearDown();
  }

  // The A for which A(p, q) is this.
  HostMatrix scattered(const HostMatrix& product) const {
    HostMatrix a = product;
    for (int k = 0; k < kOrder * kOrder; ++k) a(p[k % kOrder], q[k / kOrder]) = product(k % kOrder, k / kOrder, N);
    return a;
  }

  Csr stored(const HostMatrix& a) { return placedMatrix(after(isByColumns ? T : N, a)); }

  void setUp(const char* where, const HostMatrix& product, const HostMatrix& lower, const HostMatrix& upper) {
    place = where;
    const Csr a = stored(scattered(product)), l = stored(lower), u = stored(upper);
    ASSERT_OK(call(place.empty() ? "cusolverRfSetupDevice" : "cusolverRfSetupHost", kOrder, a.entries, a.starts,
                   a.indices, a.values, l.entries, l.starts, l.indices, l.values, u.entries, u.starts, u.indices,
                   u.values, placed(p), placed(q), rf));
    ASSERT_OK(call("cusolverRfAnalyze", rf));
    place = "";
  }

  int refactor(const HostMatrix& product) {
    const Csr a = stored(scattered(product));
    EXPECT_OK(
        call("cusolverRfResetValues", kOrder, a.entries, a.starts, a.indices, a.values, placed(p), placed(q), rf));
    return call("cusolverRfRefactor", rf);
  }

  testing::AssertionResult solves(const HostMatrix& product) {
    const HostMatrix b = random(kOrder, 1);
    void* x = placedColumn(b);
    EXPECT_OK(call("cusolverRfSolve", rf, placed(p), placed(q), 1, placedColumn(b), kOrder, x, kOrder));
    return near(scattered(product) * columnAt(x, kOrder), b);
  }

  void* rf = nullptr;
  bool isByColumns = false;
  std::vector<int> p = counting(kOrder), q = p;
  const HostMatrix lower = banded(dominant(kOrder), 2, 0, true), upper = banded(dominant(kOrder), 0, 3);
};

TEST_P(Refactorisation, SolvesWithNewValues) {
  setUp("Host", lower * upper, lower, upper);
  const HostMatrix next = lower * upper + identity(kOrder);
  ASSERT_OK(refactor(next));
  EXPECT_TRUE(solves(next));
}

TEST_P(Refactorisation, TakesFactorsFromTheDevice) {
  ASSERT_OK(call("cusolverRfSetMatrixFormat", rf, 0, kAssumedInL));
  setUp("", lower * upper, banded(lower, kOrder, -1), upper);
  ASSERT_OK(refactor(2.0 * lower * upper));
  EXPECT_TRUE(solves(2.0 * lower * upper));
}

TEST_P(Refactorisation, TakesMatricesByColumns) {
  isByColumns = true;
  ASSERT_OK(call("cusolverRfSetMatrixFormat", rf, 1, kStoredInL));
  setUp("Host", lower * upper, lower, upper);
  ASSERT_OK(refactor(2.0 * lower * upper));
  EXPECT_TRUE(solves(2.0 * lower * upper));
}

TEST_P(Refactorisation, TakesTheUnitDiagonalInU) {
  const HostMatrix l = after(T, upper), u = after(T, lower);
  ASSERT_OK(call("cusolverRfSetMatrixFormat", rf, 0, kAssumedInU));
  setUp("Host", l * u, l, banded(u, -1, kOrder));
  ASSERT_OK(refactor(2.0 * l * u));
  EXPECT_TRUE(solves(2.0 * l * u));
}

TEST_P(Refactorisation, ReportsOrBoostsASmallPivot) {
  HostMatrix product = lower * upper;
  setUp("Host", product, lower, upper);
  Number& last = product(kOrder - 1, kOrder - 1);
  last -= upper(kOrder - 1, kOrder - 1, N);
  ASSERT_OK(call("cusolverRfSetNumericProperties", rf, 1e-6, 0.0));
  EXPECT_EQ(refactor(product), CUSOLVER_STATUS_ZERO_PIVOT);
  ASSERT_OK(call("cusolverRfSetNumericProperties", rf, 1e-6, 2.0));
  ASSERT_OK(refactor(product));
  int isBoosted = 0;
  ASSERT_OK(call("cusolverRfGetNumericBoostReport", rf, &isBoosted));
  EXPECT_EQ(isBoosted, 1);
  last += 2;
  EXPECT_TRUE(solves(product));
}

TEST_P(Refactorisation, FerrySolvesWithTheGivenFactors) {
  const HostMatrix l = after(T, upper), u = after(T, lower);
  ASSERT_OK(call("cusolverRfSetMatrixFormat", rf, 0, kStoredInU));
  setUp("Host", l * u, l, u);
  EXPECT_TRUE(solves(l * u));
}

TEST_P(Refactorisation, FerryRejectsFactorsThatLackTheirFill) {
  const HostMatrix arrow = tabulate(kOrder, kOrder, [](int i, int j) { return i == j ? 9 : i * j == 0; });
  setUp("Host", arrow, banded(arrow, kOrder, 0, true), banded(arrow, 0, kOrder));
  EXPECT_EQ(refactor(arrow), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(
      call("cusolverRfSolve", rf, placed(p), placed(q), 1, nullptr, kOrder, placedColumn(random(kOrder, 1)), kOrder),
      CUSOLVER_STATUS_INVALID_VALUE);
}

INSTANTIATE_TEST_SUITE_P(, Refactorisation, testing::Values(CUDA_R_64F), [](const auto&) { return "f64"; });

}  // namespace
