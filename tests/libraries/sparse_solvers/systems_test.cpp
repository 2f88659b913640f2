// The solvers of one call, and the orderings.
#include "tests/libraries/sparse_solvers/solver.h"

namespace {

class Systems : public SparseSolver {
 protected:
  static constexpr std::pair<const char*, const char*> kSolvers[] = {
      {"chol", ""}, {"chol", "Host"}, {"qr", ""}, {"qr", "Host"}, {"lu", "Host"}};

  int solve(const std::string& method, const Csr& a, const HostMatrix& b, int scheme = 0, double tolerance = 1e-5) {
    x = placedColumn(0.0 * b);
    return withReal(tolerance, [&](auto real) {
      return runSp(letter + "csrlsv" + method, a.rows, a.entries, descriptor, a.values, a.starts, a.indices,
                   placedColumn(b), real, scheme, x, &singularity);
    });
  }

  void* x = nullptr;
  int singularity = 99;
};

TEST_P(Systems, SolveInEachOrdering) {
  for (const auto& [method, where] : kSolvers) {
    for (int scheme = 0; scheme <= 3; ++scheme) {
      SCOPED_TRACE(testing::Message() << method << where << scheme);
      place = where;
      const HostMatrix a = method == std::string("chol") ? positiveDefinite() : general(), b = random(kOrder, 1);
      ASSERT_OK(solve(method, placedMatrix(a, cusparseIndexBase_t(scheme % 2)), b, scheme));
      EXPECT_EQ(singularity, -1);
      EXPECT_TRUE(near(a * columnAt(x, kOrder), b));
    }
  }
}

TEST_P(Systems, CholeskyReadsTheLowerTriangle) {
  const HostMatrix a = positiveDefinite(), b = random(kOrder, 1);
  ASSERT_OK(solve("chol", placedMatrix(banded(a, kOrder, 0)), b));
  EXPECT_TRUE(near(a * columnAt(x, kOrder), b));
}

TEST_P(Systems, FerrySolvesByQrAtAnyScale) {
  const HostMatrix a = general(), b = random(kOrder, 1);
  for (double scale : letter == "D" || letter == "Z" ? std::array{1e-165, 1e160} : std::array{1e-25, 1e25}) {
    ASSERT_OK(solve("qr", placedMatrix(scale * a), scale * b, 0, 0));
    EXPECT_TRUE(near(a * columnAt(x, kOrder), b)) << scale;
  }
}

TEST_P(Systems, FindTheFirstSmallPivot) {
  const HostMatrix twins = tabulate(5, 5, [](int i, int j) { return i == j || (i + j == 5 && i * j == 6); }),
                   graded = tabulate(5, 5, [](int i, int j) {
                     return i != j ? 0 : i == 1 ? 0.09 : i == 3 ? 0.01 : 1;
                   });
  for (const auto& [method, where] : kSolvers) {
    SCOPED_TRACE(testing::Message() << method << where);
    place = where;
    ASSERT_OK(solve(method, placedMatrix(twins, CUSPARSE_INDEX_BASE_ONE), random(5, 1)));
    const bool mayBeLate = method == std::string("chol") && place.empty();  // NVIDIA's names the pivot after it.
    EXPECT_TRUE(singularity == 3 || (mayBeLate && singularity == 4)) << singularity;
    ASSERT_OK(solve(method, placedMatrix(graded), random(5, 1), 0, 0.2));
    EXPECT_EQ(singularity, method == std::string("chol") ? 3 : 1);
  }
}

TEST_P(Systems, FerrySurvivesBadMatrices) {
  for (const auto& [method, where] : kSolvers) {
    place = where;
    const HostMatrix b = random(kOrder, 1);
    for (const HostMatrix& singular : {0.0 * general(), Number(NAN) * general(), banded(general(), 0, 0)}) {
      ASSERT_OK(solve(method, placedMatrix(singular), b, 2));
      EXPECT_GE(singularity, 0);
      EXPECT_TRUE(std::isnan(columnAt(x, kOrder)(0, 0, N).real()));
    }
    Csr a = placedMatrix(general());
    EXPECT_EQ(solve(method, a, b, 4), CUSOLVER_STATUS_INVALID_VALUE);
    a.indices = placed(std::vector(a.entries, kOrder));
    EXPECT_EQ(solve(method, a, b), CUSOLVER_STATUS_INVALID_VALUE);
  }
}

FOR_EACH_TYPE(Systems);

using Orderings = SparseSolver;

// The entries that elimination adds to a symmetric pattern.
int fillOf(HostMatrix a) {
  int count = 0;
  for (int k = 0; k < a.rows; ++k) {
    for (int i = k + 1; i < a.rows; ++i) {
      for (int j = k + 1; j < i; ++j) {
        if (a(i, k) != 0.0 && a(j, k) != 0.0 && a(i, j) == 0.0) a(i, j) = 1, ++count;
      }
    }
  }
  return count;
}

// Two trees, whose own order is bad: their roots come first.
TEST_P(Orderings, ReduceFill) {
  const auto isParent = [](int i, int j) { return j > 1 && i == j / 2 - 1; };
  const HostMatrix forest =
      tabulate(kOrder, kOrder, [&](int i, int j) { return i == j || isParent(i, j) || isParent(j, i); });
  const Csr a = placedMatrix(forest, CUSPARSE_INDEX_BASE_ONE);
  for (const std::string name : {"symrcm", "symamd", "symmdq", "metisnd"}) {
    std::vector<int> p(kOrder);
    const auto order = [&](auto... last) {
      return runSp("Xcsr" + name, kOrder, a.entries, descriptor, a.starts, a.indices, last...);
    };
    ASSERT_OK(name == "metisnd" ? order(nullptr, p.data()) : order(p.data()));
    ASSERT_TRUE(std::ranges::is_permutation(p, counting(kOrder))) << name;
    EXPECT_LT(fillOf(permuted(forest, p, p)), fillOf(forest) / 4) << name;
  }
}

TEST_P(Orderings, PermuteRowsAndColumns) {
  const HostMatrix a = sparse(9, 14);
  std::vector<int> p = counting(a.rows), q = counting(a.columns);
  std::ranges::shuffle(p, generator), std::ranges::shuffle(q, generator);
  const Form form{.base = CUSPARSE_INDEX_BASE_ONE};
  ASSERT_OK(call("cusparseSetMatIndexBase", descriptor, form.base));
  Arrays got(a, form);
  std::vector<int> map = counting(got.count());
  const auto step = [&](const char* name, auto... last) {
    return runSp(name, a.rows, a.columns, got.count(), descriptor, got.outer.data(), got.inner.data(), p.data(),
                 q.data(), last...);
  };
  ASSERT_OK(step("Xcsrperm_bufferSize", &bytes));
  ASSERT_OK(step("Xcsrperm", map.data(), placed(std::vector<char>(bytes))));
  const Arrays wanted(permuted(a, p, q), form);
  EXPECT_EQ(got.outer, wanted.outer);
  EXPECT_EQ(got.inner, wanted.inner);
  for (int k = 0; k < got.count(); ++k) EXPECT_EQ(got.values.at(map[k]), wanted.values[k]);
}

TEST_P(Orderings, TellASymmetricPattern) {
  for (const int wanted : {0, 1}) {
    const Csr a = placedMatrix(wanted ? positiveDefinite() : general(), CUSPARSE_INDEX_BASE_ONE);
    int got = 99;
    ASSERT_OK(
        runSp("Xcsrissym", kOrder, a.entries, descriptor, a.starts, static_cast<int*>(a.starts) + 1, a.indices, &got));
    EXPECT_EQ(got, wanted);
  }
}

INSTANTIATE_TEST_SUITE_P(, Orderings, testing::Values(CUDA_R_32F), nameOfType);

}  // namespace
