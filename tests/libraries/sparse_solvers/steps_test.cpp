// The low-level calls.
#include "tests/libraries/sparse_solvers/solver.h"

namespace {

class Steps : public SparseSolver {
 protected:
  // `sides` are the order, or for QR the rows and columns.
  void prepare(const std::string& method, const Csr& a, auto... sides) {
    size_t internal = 0;
    ASSERT_OK(call("cusolverSpCreateCsr" + method + "Info" + place, &info));
    ASSERT_OK(runSp("Xcsr" + method + "Analysis", sides..., a.entries, descriptor, a.starts, a.indices, info));
    ASSERT_OK(runSp(letter + "csr" + method + "BufferInfo", sides..., a.entries, descriptor, a.values, a.starts,
                    a.indices, info, &internal, &bytes));
    work = placed(std::vector<char>(bytes + 1));
  }

  void finish(const std::string& method) {
    int position = 99;
    EXPECT_OK(withReal(1e-5, [&](auto tolerance) {
      return runSp(letter + "csr" + method + "ZeroPivot", info, tolerance, &position);
    }));
    EXPECT_EQ(position, -1);
    EXPECT_OK(call("cusolverSpDestroyCsr" + method + "Info" + place, info));
  }

  HostMatrix solved(const std::string& method, const HostMatrix& b, auto... sides) {
    void* x = placedColumn(random(kOrder, 1));
    EXPECT_OK(runSp(letter + "csr" + method + "Solve", sides..., placedColumn(b), x, info, work));
    return columnAt(x, kOrder);
  }

  Csr roomFor(int entries) {
    return {kOrder,
            kOrder,
            entries,
            placedColumn(random(entries, 1)),
            placed(counting(kOrder + 1)),
            placed(counting(entries))};
  }

  HostMatrix denseOf(const Csr& a, int base) const {
    const HostMatrix values = columnAt(a.values, a.entries);
    const auto *starts = static_cast<int*>(a.starts), *columns = static_cast<int*>(a.indices);
    HostMatrix result = 0.0 * identity(kOrder);
    for (int i = 0; i < kOrder; ++i) {
      for (int k = starts[i] - base; k < starts[i + 1] - base; ++k) result(i, columns[k] - base) = values(k, 0, N);
    }
    return result;
  }

  void *info = nullptr, *work = nullptr;
};

TEST_P(Steps, CholeskyFactorsAgain) {
  for (const char* where : {"", "Host"}) {
    place = where;
    const HostMatrix first = positiveDefinite(), b = random(kOrder, 1);
    prepare("chol", placedMatrix(first), kOrder);
    for (const HostMatrix& matrix : {first, first + identity(kOrder)}) {
      const Csr a = placedMatrix(matrix);
      ASSERT_OK(
          runSp(letter + "csrcholFactor", kOrder, a.entries, descriptor, a.values, a.starts, a.indices, info, work));
      EXPECT_TRUE(near(matrix * solved("chol", b, kOrder), b));
    }
    if (place.empty()) {
      const OnDevice diagonal(Numbers(kOrder), real);
      ASSERT_OK(runSp(letter + "csrcholDiag", info, diagonal.bytes.get()));
      EXPECT_NEAR(decode(diagonal.bytes.read(), real)[0].real(), std::sqrt(first(0, 0, N).real() + 1), 1e-5);
    }
    finish("chol");
  }
}

TEST_P(Steps, QrSolvesShiftedLeastSquares) {
  constexpr int kRows = kOrder + 9;
  for (const char* where : {"", "Host"}) {
    place = where;
    const HostMatrix diagonal = corner(identity(kRows), kRows, kOrder), matrix = general(kRows) + diagonal,
                     shifted = matrix + -alpha * diagonal, b = random(kRows, 1);
    const Csr a = placedMatrix(matrix);
    prepare("qr", a, kRows, kOrder);
    const auto setUp = [&](auto shift) {
      return runSp(letter + "csrqrSetup", kRows, kOrder, a.entries, descriptor, a.values, a.starts, a.indices, shift,
                   info);
    };
    ASSERT_OK(!isComplex(type) ? withReal(alpha.real(), setUp)
              : isWide         ? setUp(alpha)
                               : setUp(std::complex<float>(alpha)));
    ASSERT_OK(runSp(letter + "csrqrFactor", kRows, kOrder, a.entries, nullptr, nullptr, info, work));
    EXPECT_TRUE(near(after(C, shifted) * shifted * solved("qr", b, kRows, kOrder), after(C, shifted) * b));
    finish("qr");
  }
}

TEST_P(Steps, LuGivesItsFactors) {
  const HostMatrix matrix = general(), b = random(kOrder, 1);
  const Csr a = placedMatrix(matrix, CUSPARSE_INDEX_BASE_ONE);
  prepare("lu", a, kOrder);
  ASSERT_OK(withReal(1, [&](auto threshold) {
    return runSp(letter + "csrluFactor", kOrder, a.entries, descriptor, a.values, a.starts, a.indices, info, threshold,
                 work);
  }));
  EXPECT_TRUE(near(matrix * solved("lu", b, kOrder), b));

  int inLower = 0, inUpper = 0;
  ASSERT_OK(runSp("XcsrluNnz", &inLower, &inUpper, info));
  const Csr l = roomFor(inLower), u = roomFor(inUpper);
  std::vector<int> p(kOrder), q(kOrder);
  ASSERT_OK(runSp(letter + "csrluExtract", p.data(), q.data(), descriptor, l.values, l.starts, l.indices, descriptor,
                  u.values, u.starts, u.indices, info, work));
  EXPECT_TRUE(near((denseOf(l, 1) + identity(kOrder)) * denseOf(u, 1), permuted(matrix, p, q)));
  finish("lu");
}

TEST_P(Steps, FerryRejectsASolveBeforeItsFactors) {
  prepare("chol", placedMatrix(positiveDefinite()), kOrder);
  void* x = placedColumn(random(kOrder, 1));
  EXPECT_EQ(runSp(letter + "csrcholSolve", kOrder, x, x, info, work), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_OK(call("cusolverSpDestroyCsrcholInfoHost", info));
}

FOR_EACH_TYPE(Steps);

}  // namespace
