// cuBLAS on symmetric, Hermitian, triangular, banded and packed matrices.
#include "tests/libraries/algebra_model.h"

namespace {

constexpr int kOrder = 70, kOther = 9, kWidth = 5;

// BLAS's band storage.
HostMatrix bandOf(const HostMatrix& a, int below, int above) {
  return tabulate(
      below + above + 1, a.columns,
      [&](int k, int j) {
        const int i = j + k - above;
        return i >= 0 && i < a.rows ? a(i, j, N) : NAN;
      },
      1);
}

HostMatrix bandOf(const HostMatrix& a, cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? bandOf(a, kWidth, 0) : bandOf(a, 0, kWidth);
}

HostMatrix packed(const HostMatrix& a, cublasFillMode_t fill) {
  Numbers values;
  for (int j = 0; j < a.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      if (fill == CUBLAS_FILL_MODE_LOWER ? i >= j : i <= j) values.push_back(a(i, j, N));
    }
  }
  const int count = static_cast<int>(values.size());
  return {count, 1, count, values};
}

class Structured : public OfEachType {
 protected:
  void SetUp() override { ASSERT_OK(cublasCreate(&blas)); }
  void TearDown() override { EXPECT_OK(cublasDestroy(blas)); }

  int run(const std::string& routine, auto... arguments) {
    return call("cublas" + letter + routine, blas, arguments...);
  }

  // Calls `test` with the start of a routine's name, the operation that leaves such a matrix as it is, and a triangle.
  void forEachSymmetry(const std::function<void(const std::string&, cublasOperation_t, cublasFillMode_t)>& test) {
    for (cublasFillMode_t fill : kFills) {
      test("sy", T, fill);
      if (isComplex(type)) test("he", C, fill);
    }
  }

  HostMatrix symmetric(cublasOperation_t mirror) {
    const HostMatrix a = random(kOrder, kOrder);
    return a + after(mirror, a);
  }

  // The other triangle is noise.
  HostMatrix stored(const HostMatrix& a, cublasFillMode_t fill) { return overlaid(random(a.rows, a.columns), a, fill); }

  cublasHandle_t blas = nullptr;
  const HostScalar alphaOnHost{alpha, type}, betaOnHost{beta, type};
};

FOR_EACH_TYPE(Structured);

TEST_P(Structured, SymmetricTimesMatrix) {
  forEachSymmetry([&](const std::string& kind, cublasOperation_t mirror, cublasFillMode_t fill) {
    for (cublasSideMode_t side : kSides) {
      const int m = side == CUBLAS_SIDE_LEFT ? kOrder : kOther, n = kOrder + kOther - m;
      const HostMatrix whole = symmetric(mirror);
      const Mirrored a(stored(whole, fill), type), b(random(m, n), type), c(random(m, n), type);
      ASSERT_OK(run(kind + "mm_v2", side, fill, m, n, alphaOnHost.get(), a.get(), a.lead, b.get(), b.lead,
                    betaOnHost.get(), c.get(), c.lead));
      EXPECT_TRUE(
          near(c.read(), alpha * (side == CUBLAS_SIDE_LEFT ? whole * b.shape : b.shape * whole) + beta * c.shape));
    }
  });
}

TEST_P(Structured, SymmetricTimesVector) {
  forEachSymmetry([&](const std::string& kind, cublasOperation_t mirror, cublasFillMode_t fill) {
    const Mirrored x(random(kOrder, 1), type);
    const auto check = [&](const std::string& routine, const HostMatrix& whole, auto... described) {
      const Mirrored y(random(1, kOrder, 1), type);
      ASSERT_OK(run(routine, fill, kOrder, described..., x.get(), 1, betaOnHost.get(), y.get(), 2));
      EXPECT_TRUE(near(y.read(), after(T, alpha * (whole * x.shape)) + beta * y.shape)) << routine;
    };
    const HostMatrix whole = symmetric(mirror);
    const Mirrored a(stored(whole, fill), type), band(bandOf(whole, fill), type), tight(packed(whole, fill), type);
    check(kind + "mv_v2", whole, alphaOnHost.get(), a.get(), a.lead);
    if (isComplex(type) && mirror == T) return;
    check(kind.substr(0, 1) + "bmv_v2", banded(whole, kWidth, kWidth), kWidth, alphaOnHost.get(), band.get(),
          band.lead);
    check(kind.substr(0, 1) + "pmv_v2", whole, alphaOnHost.get(), tight.get());
  });
}

TEST_P(Structured, BandTimesVector) {
  for (cublasOperation_t operation : {N, T, C}) {
    const HostMatrix whole = banded(random(50, 37), 20, 2), used = after(operation, whole);
    const Mirrored a(bandOf(whole, 20, 2), type), x(random(used.columns, 1), type), y(random(used.rows, 1), type);
    ASSERT_OK(run("gbmv_v2", operation, 50, 37, 20, 2, alphaOnHost.get(), a.get(), a.lead, x.get(), 1, betaOnHost.get(),
                  y.get(), 1));
    EXPECT_TRUE(near(y.read(), alpha * (used * x.shape) + beta * y.shape));
  }
}

// With the factors on the device, where a real one is followed by something else.
TEST_P(Structured, UpdatesOfRankK) {
  ASSERT_OK(cublasSetPointerMode_v2(blas, CUBLAS_POINTER_MODE_DEVICE));
  const OnDevice first({alpha}, type), second({beta}, type);
  forEachSymmetry([&](const std::string& kind, cublasOperation_t mirror, cublasFillMode_t fill) {
    const auto keeping = [&](Number factor) { return mirror == C ? factor.real() : factor; };
    for (cublasOperation_t operation : {N, mirror}) {
      const HostMatrix left = random(kOrder, kOther), right = random(kOrder, kOther), whole = symmetric(mirror);
      const Mirrored a(after(operation, left), type), b(after(operation, right), type);
      const auto check = [&](const std::string& routine, const HostMatrix& added, auto... sources) {
        const Mirrored c(stored(whole, fill), type);
        ASSERT_OK(run(kind + routine, fill, operation, kOrder, kOther, first.get(), sources..., second.get(), c.get(),
                      c.lead));
        EXPECT_TRUE(near(c.read(), overlaid(c.shape, added + keeping(beta) * whole, fill))) << kind << routine;
      };
      const HostMatrix product = alpha * (left * after(mirror, right));
      check("rk_v2", keeping(alpha) * (left * after(mirror, left)), a.get(), a.lead);
      check("r2k_v2", product + after(mirror, product), a.get(), a.lead, b.get(), b.lead);
      if (mirror == T) check("rkx", product, a.get(), a.lead, b.get(), b.lead);
    }
  });
}

TEST_P(Structured, UpdatesByVectors) {
  forEachSymmetry([&](const std::string& kind, cublasOperation_t mirror, cublasFillMode_t fill) {
    const Mirrored x(random(kOrder, 1), type), y(random(kOrder, 1), type);
    const auto check = [&](const std::string& routine, const HostMatrix& added, auto... vectors) {
      const HostMatrix whole = symmetric(mirror);
      const Mirrored a(stored(whole, fill), type), tight(packed(whole, fill), type);
      ASSERT_OK(run(kind + routine, fill, kOrder, alphaOnHost.get(), vectors..., a.get(), a.lead));
      EXPECT_TRUE(near(a.read(), overlaid(a.shape, whole + added, fill))) << kind << routine;
      if (isComplex(type) && mirror == T) return;
      ASSERT_OK(run(kind.substr(0, 1) + "p" + routine, fill, kOrder, alphaOnHost.get(), vectors..., tight.get()));
      EXPECT_TRUE(near(tight.read(), packed(whole + added, fill))) << kind << routine;
    };
    const HostMatrix product = alpha * (x.shape * after(mirror, y.shape));
    check("r_v2", (mirror == C ? alpha.real() : alpha) * (x.shape * after(mirror, x.shape)), x.get(), 1);
    check("r2_v2", product + after(mirror, product), x.get(), 1, y.get(), 1);
  });
}

TEST_P(Structured, TriangleTimesMatrix) {
  for (int form = 0; form < 24; ++form) {
    const auto [side, fill, operation] =
        std::tuple(kSides[form % 2], kFills[form / 2 % 2], std::array{N, T, C}[form % 3]);
    const auto diagonal = static_cast<cublasDiagType_t>(form / 12);
    const int m = side == CUBLAS_SIDE_LEFT ? kOrder : kOther, n = kOrder + kOther - m;
    const Mirrored a(random(kOrder, kOrder), type), b(random(m, n), type), apart(random(m, n, 1), type);
    const Mirrored& c = form % 5 ? apart : b;
    ASSERT_OK(run("trmm_v2", side, fill, operation, diagonal, m, n, alphaOnHost.get(), a.get(), a.lead, b.get(), b.lead,
                  c.get(), c.lead));
    const HostMatrix used = after(operation, triangle(a.shape, fill, diagonal));
    EXPECT_TRUE(near(c.read(), alpha * (side == CUBLAS_SIDE_LEFT ? used * b.shape : b.shape * used))) << form;
  }
}

// A solve undoes the product.
TEST_P(Structured, TriangleAndVector) {
  for (int form = 0; form < 12; ++form) {
    const auto [fill, operation] = std::tuple(kFills[form % 2], std::array{N, T, C}[form % 3]);
    const auto diagonal = static_cast<cublasDiagType_t>(form / 6);
    const Mirrored a(dominant(kOrder), type), band(bandOf(a.shape, fill), type), tight(packed(a.shape, fill), type);
    const auto check = [&](const std::string& kind, const HostMatrix& whole, auto... described) {
      const Mirrored x(random(kOrder, 1), type);
      ASSERT_OK(run(kind + "mv_v2", fill, operation, diagonal, kOrder, described..., x.get(), 1));
      EXPECT_TRUE(near(x.read(), after(operation, triangle(whole, fill, diagonal)) * x.shape)) << kind << form;
      ASSERT_OK(run(kind + "sv_v2", fill, operation, diagonal, kOrder, described..., x.get(), 1));
      EXPECT_TRUE(near(x.read(), x.shape)) << kind << form;
    };
    check("tr", a.shape, a.get(), a.lead);
    check("tb", banded(a.shape, kWidth, kWidth), kWidth, band.get(), band.lead);
    check("tp", a.shape, tight.get());
  }
}

TEST_P(Structured, Packing) {
  for (cublasFillMode_t fill : kFills) {
    const Mirrored a(random(kOther, kOther), type), b(random(kOther, kOther), type), tight(packed(b.shape, fill), type);
    ASSERT_OK(run("trttp", fill, kOther, a.get(), a.lead, tight.get()));
    EXPECT_TRUE(near(tight.read(), packed(a.shape, fill)));
    ASSERT_OK(run("tpttr", fill, kOther, tight.get(), b.get(), b.lead));
    EXPECT_TRUE(near(b.read(), overlaid(b.shape, a.shape, fill)));
  }
}

TEST_P(Structured, RefusesBadSizes) {
  const Mirrored a(random(4, 4), type);
  const AnyPointer factor = alphaOnHost.get();
  EXPECT_EQ(run("syrk_v2", kFills[0], N, -1, 4, factor, a.get(), 4, factor, a.get(), 4), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(run("symm_v2", kSides[0], kFills[0], 4, 4, factor, a.get(), 3, a.get(), 4, factor, a.get(), 4),
            CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(run("gbmv_v2", N, 4, 4, 2, 2, factor, a.get(), 4, a.get(), 1, factor, a.get(), 1),
            CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(run("tpmv_v2", kFills[0], N, CUBLAS_DIAG_UNIT, 2, a.get(), a.get(), 0), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_TRUE(near(a.read(), a.shape));
}

}  // namespace
