// LU, Cholesky, QR and L D L^T, in cuSOLVER and in cuBLAS's batches. The factors must multiply to the matrix.
#include "tests/libraries/dense/solver.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class Factors : public Solver {
 protected:
  template <class Index>
  HostMatrix fromLu(const HostMatrix& factors, const Index* pivots) {
    const int least = std::min(factors.rows, factors.columns);
    HostMatrix a = triangle(corner(factors, factors.rows, least), kFills[0], true) *
                   triangle(corner(factors, least, factors.columns), kFills[1]);
    for (int i = least - 1; i >= 0; --i) {
      for (int j = 0; j < a.columns; ++j) std::swap(a(i, j), a(static_cast<int>(pivots[i]) - 1, j));
    }
    return a;
  }

  static HostMatrix fromCholesky(const HostMatrix& stored, cublasFillMode_t fill) {
    const HostMatrix lower = after(fill == CUBLAS_FILL_MODE_LOWER ? N : C, triangle(stored, fill));
    return lower * after(C, lower);
  }

  // The product of the reflections, as the manual defines them.
  static HostMatrix qOf(const HostMatrix& factors, const HostMatrix& taus) {
    HostMatrix q = identity(factors.rows);
    for (int k = 0; k < taus.rows; ++k) {
      const HostMatrix v =
          tabulate(factors.rows, 1, [&](int i, int) { return i > k ? factors(i, k, N) : Number(i == k); });
      q = q + -taus(k, 0, N) * (q * v * after(C, v));
    }
    return q;
  }

  // It needs pivoting, but is well conditioned.
  HostMatrix shuffled(int order) {
    const HostMatrix a = dominant(order);
    return tabulate(order, order, [&](int i, int j) { return a((i + order / 3) % order, j, N); }, 3);
  }
};

FOR_EACH_TYPE(Factors);

TEST_P(Factors, Lu) {
  for (auto [m, n] : {std::pair(1, 1), {70, 70}, {300, 270}, {20, 75}}) {
    const Mirrored a(random(m, n), type);
    const DeviceArray pivots(std::vector<int>(std::min(m, n)));
    prepare("getrf", m, n, a.get(), a.lead);
    ASSERT_OK(run("getrf", m, n, a.get(), a.lead, work(), pivots.get(), info.get()));
    EXPECT_THAT(info.read(), Each(0));
    const HostMatrix factors = a.read();
    EXPECT_TRUE(near(fromLu(factors, pivots.read().data()), a.shape)) << m;
    for (Number multiplier : banded(factors, m, -1).values) ASSERT_LT(abs(multiplier), isComplex(type) ? 1.42 : 1.001);
  }
}

TEST_P(Factors, LuSolves) {
  const int64_t n = 45, sides = 7;
  const Mirrored a(shuffled(n), type);
  const int64_t lead = a.lead;
  const DeviceArray pivots{std::vector<int64_t>(n)};
  prepareX("getrf", params, n, n, type, a.get(), lead, type);
  ASSERT_OK(runPreparedX("getrf", params, n, n, type, a.get(), lead, pivots.get(), type));
  for (cublasOperation_t operation : {N, T, C}) {
    const Mirrored b(random(n, sides), type);
    ASSERT_OK(
        runX("getrs", params, operation, n, sides, type, a.get(), lead, pivots.get(), type, b.get(), lead, info.get()));
    EXPECT_TRUE(near(after(operation, a.shape) * b.read(), b.shape));
  }
}

TEST_P(Factors, LuWithoutPivots) {
  const int n = 40;
  const Mirrored a(dominant(n), type);
  prepare("getrf", n, n, a.get(), a.lead);
  ASSERT_OK(run("getrf", n, n, a.get(), a.lead, work(), nullptr, info.get()));
  EXPECT_TRUE(near(triangle(a.read(), kFills[0], true) * triangle(a.read(), kFills[1]), a.shape));
}

TEST_P(Factors, LuTellsOfTheFirstZeroPivot) {
  const int n = 50;
  HostMatrix singular = random(n, n);
  for (int i = 0; i < n; ++i) singular(i, 35) = singular(i, 41) = 0;
  const Mirrored a(singular, type);
  const DeviceArray pivots{std::vector<int>(n)};
  prepare("getrf", n, n, a.get(), a.lead);
  ASSERT_OK(run("getrf", n, n, a.get(), a.lead, work(), pivots.get(), info.get()));
  EXPECT_THAT(info.read(), Each(36));
  EXPECT_TRUE(near(fromLu(a.read(), pivots.read().data()), singular));
}

TEST_P(Factors, LuOfABatch) {
  for (int n : {5, 32}) {
    std::vector members{shuffled(n), shuffled(n), shuffled(n)};
    for (int i = 0; i < n; ++i) members[1](i, n - 1) = 0;
    const Mirrored a(sideBySide(members), type), b(random(n, 2 * kBatch), type), inverses(random(n, n * kBatch), type);
    const DeviceArray as(a.pointers(kBatch)), bs(b.pointers(kBatch)), cs(inverses.pointers(kBatch));
    const DeviceArray pivots{std::vector<int>(n * kBatch)};
    const auto expectInverses = [&] {
      EXPECT_THAT(infos.read(), ElementsAre(0, n, 0));
      EXPECT_TRUE(near(members[2] * inverses.read(2, kBatch), identity(n)));
    };
    ASSERT_OK(runBlas("matinvBatched", n, as.get(), a.lead, cs.get(), inverses.lead, infos.get(), kBatch));
    expectInverses();
    ASSERT_OK(runBlas("getrfBatched", n, as.get(), a.lead, pivots.get(), infos.get(), kBatch));
    EXPECT_THAT(infos.read(), ElementsAre(0, n, 0));
    EXPECT_TRUE(near(fromLu(a.read(2, kBatch), &pivots.read()[2 * n]), members[2]));
    const HostMatrix given = b.read(2, kBatch);
    int hostInfo = 99;
    ASSERT_OK(runBlas("getrsBatched", T, n, 2, as.get(), a.lead, pivots.get(), bs.get(), b.lead, &hostInfo, kBatch));
    EXPECT_EQ(hostInfo, 0);
    EXPECT_TRUE(near(after(T, members[2]) * b.read(2, kBatch), given));
    ASSERT_OK(cudaMemset(inverses.pointers(kBatch)[2], 0, sizeof(float)));
    ASSERT_OK(runBlas("getriBatched", n, as.get(), a.lead, pivots.get(), cs.get(), inverses.lead, infos.get(), kBatch));
    expectInverses();
  }
}

TEST_P(Factors, Cholesky) {
  for (cublasFillMode_t fill : kFills) {
    for (int n : {1, fill == CUBLAS_FILL_MODE_LOWER ? 270 : 70}) {
      const HostMatrix whole = positiveDefinite(n);
      const Mirrored a(stored(whole, fill), type), b(random(n, 3), type);
      prepare("potrf", fill, n, a.get(), a.lead);
      ASSERT_OK(run("potrf", fill, n, a.get(), a.lead, work(), length, info.get()));
      EXPECT_THAT(info.read(), Each(0));
      EXPECT_TRUE(near(fromCholesky(a.read(), fill), whole));
      ASSERT_OK(run("potrs", fill, n, 3, a.get(), a.lead, b.get(), b.lead, info.get()));
      EXPECT_TRUE(near(whole * b.read(), b.shape));
      prepare("potri", fill, n, a.get(), a.lead);
      ASSERT_OK(run("potri", fill, n, a.get(), a.lead, work(), length, info.get()));
      EXPECT_TRUE(near(overlaid(after(C, a.read()), a.read(), fill) * whole, identity(n)));
    }
  }
}

TEST_P(Factors, CholeskyTellsOfTheFirstMinorThatIsNotPositive) {
  const int64_t n = 80;
  for (double wrong : {-1.0, std::nan("")}) {
    HostMatrix whole = positiveDefinite(n);
    whole(40, 40) = whole(70, 70) = wrong;
    const Mirrored a(whole, type);
    prepareX("potrf", params, kFills[1], n, type, a.get(), n, type);
    ASSERT_OK(runPreparedX("potrf", params, kFills[1], n, type, a.get(), n, type));
    EXPECT_THAT(info.read(), Each(std::isnan(wrong) ? 0 : 41));
    if (std::isnan(wrong)) EXPECT_TRUE(std::isnan(a.read()(n - 1, n - 1).real()));
  }
}

TEST_P(Factors, CholeskyOfABatch) {
  const int n = 35;
  const std::vector members{-1.0 * positiveDefinite(n), positiveDefinite(n), positiveDefinite(n)};
  const Mirrored a(sideBySide(members), type), b(random(n, kBatch), type);
  const DeviceArray as(a.pointers(kBatch)), bs(b.pointers(kBatch));
  const HostMatrix given = b.read(1, kBatch);
  ASSERT_OK(run("potrfBatched", kFills[0], n, as.get(), a.lead, infos.get(), kBatch));
  EXPECT_THAT(infos.read(), ElementsAre(1, 0, 0));
  EXPECT_TRUE(near(fromCholesky(a.read(2, kBatch), kFills[0]), members[2]));
  ASSERT_OK(run("potrsBatched", kFills[0], n, 1, as.get(), a.lead, bs.get(), b.lead, info.get(), kBatch));
  EXPECT_TRUE(near(members[1] * b.read(1, kBatch), given));
}

TEST_P(Factors, Triangles) {
  const int n = 37;
  for (cublasFillMode_t fill : kFills) {
    for (cublasDiagType_t diagonal : {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT}) {
      const Mirrored a(dominant(n), type);
      prepareX("trtri", fill, diagonal, int64_t{n}, type, a.get(), int64_t{a.lead});
      ASSERT_OK(runPreparedX("trtri", fill, diagonal, int64_t{n}, type, a.get(), int64_t{a.lead}));
      EXPECT_TRUE(near(triangle(a.read(), fill, diagonal) * triangle(a.shape, fill, diagonal), identity(n)));
    }
    const Mirrored a(hermitian(n), type);
    const HostMatrix upper = after(fill == CUBLAS_FILL_MODE_UPPER ? N : C, triangle(a.shape, fill));
    prepare("lauum", fill, n, a.get(), a.lead);
    ASSERT_OK(run("lauum", fill, n, a.get(), a.lead, work(), length, info.get()));
    EXPECT_TRUE(near(triangle(a.read(), fill), triangle(upper * after(C, upper), fill)));
  }
}

TEST_P(Factors, Qr) {
  for (auto [m, n, scale] : {std::tuple(1, 1, 1.0), {70, 70, 1.0}, {270, 34, 1.0}, {12, 50, 1e-25}}) {
    const int k = std::min(m, n);
    HostMatrix given = scale * random(m, n);
    for (int i = 0; i < m; ++i) given(i, n / 2) *= n == 1;
    const Mirrored a(given, type), taus(random(k, 1), type);
    prepare("geqrf", m, n, a.get(), a.lead);
    ASSERT_OK(run("geqrf", m, n, a.get(), a.lead, taus.get(), work(), length, info.get()));
    const HostMatrix q = qOf(a.read(), taus.read());
    EXPECT_TRUE(near(q * triangle(a.read(), kFills[1]), given)) << m;
    EXPECT_TRUE(near(q * after(C, q), identity(m))) << m;

    for (int form = 0; form < 4; ++form) {
      const auto [side, operation] = std::pair(kSides[form % 2], form / 2 ? adjoint() : N);
      const Mirrored c(form % 2 ? random(5, m) : random(m, 5), type);
      const int rows = c.shape.rows, columns = c.shape.columns;
      prepare(twin("ormqr", "unmqr"), side, operation, rows, columns, k, a.get(), a.lead, taus.get(), c.get(), c.lead);
      ASSERT_OK(run(twin("ormqr", "unmqr"), side, operation, rows, columns, k, a.get(), a.lead, taus.get(), c.get(),
                    c.lead, work(), length, info.get()));
      EXPECT_TRUE(near(c.read(), form % 2 ? c.shape * after(operation, q) : after(operation, q) * c.shape))
          << m << " " << form;
    }
    prepare(twin("orgqr", "ungqr"), m, k, k, a.get(), a.lead, taus.get());
    ASSERT_OK(run(twin("orgqr", "ungqr"), m, k, k, a.get(), a.lead, taus.get(), work(), length, info.get()));
    EXPECT_TRUE(near(corner(a.read(), m, k), corner(q, m, k))) << m;
  }
}

TEST_P(Factors, QrOfABatch) {
  const int m = 40, n = 35;
  const Mirrored a(random(m, n * kBatch), type), taus(random(n, kBatch), type);
  const DeviceArray as(a.pointers(kBatch)), ts(taus.pointers(kBatch));
  const HostMatrix given = a.read(2, kBatch);
  int hostInfo = 99;
  ASSERT_OK(runBlas("geqrfBatched", m, n, as.get(), a.lead, ts.get(), &hostInfo, kBatch));
  EXPECT_TRUE(near(qOf(a.read(2, kBatch), taus.read(2, kBatch)) * triangle(a.read(2, kBatch), kFills[1]), given));
}

// The solution meets the normal equations.
TEST_P(Factors, LeastSquares) {
  const int m = 60, n = 8;
  const std::vector members{random(m, n), 0.0 * random(m, n), random(m, n)};
  const HostMatrix& tall = members[2];
  const Mirrored batch(sideBySide(members), type), sides(random(m, 2 * kBatch), type);
  const Mirrored a(tall, type), b(sides.read(2, kBatch), type), x(random(n, 2), type);
  const DeviceArray as(batch.pointers(kBatch)), bs(sides.pointers(kBatch));
  int count = 0;
  ASSERT_OK(
      runBlas("gelsBatched", N, m, n, 2, as.get(), batch.lead, bs.get(), sides.lead, &count, infos.get(), kBatch));
  EXPECT_THAT(infos.read(), ElementsAre(0, 1, 0));
  EXPECT_TRUE(near(after(C, tall) * tall * corner(sides.read(2, kBatch), n, 2), after(C, tall) * b.shape));
  ASSERT_OK(
      run(letter + "gels_bufferSize", m, n, 2, a.get(), a.lead, b.get(), b.lead, x.get(), x.lead, nullptr, &bytes));
  allocate(bytes);
  ASSERT_OK(run(letter + "gels", m, n, 2, a.get(), a.lead, b.get(), b.lead, x.get(), x.lead, work(), bytes, &count,
                info.get()));
  EXPECT_TRUE(near(after(C, tall) * tall * x.read(), after(C, tall) * b.shape));
}

TEST_P(Factors, SolveInOneCall) {
  const int n = 33;
  const Mirrored a(shuffled(n), type), b(random(n, 2), type), x(random(n, 2, 0), type);
  const DeviceArray pivots{std::vector<int>(n)};
  int count = 0;
  ASSERT_OK(run(letter + "gesv_bufferSize", n, 2, a.get(), a.lead, pivots.get(), b.get(), b.lead, x.get(), x.lead,
                nullptr, &bytes));
  allocate(bytes);
  ASSERT_OK(run(letter + "gesv", n, 2, a.get(), a.lead, pivots.get(), b.get(), b.lead, x.get(), x.lead, work(), bytes,
                &count, info.get()));
  EXPECT_TRUE(near(a.shape * x.read(), b.shape));
}

TEST_P(Factors, SymmetricIndefinite) {
  const int64_t n = 12, sides = 2;
  for (cublasFillMode_t fill : kFills) {
    const HostMatrix half = random(n, n), whole = banded(half, n, -1) + after(T, banded(half, n, -1));
    const Mirrored a(stored(whole, fill), type), b(random(n, sides), type);
    const DeviceArray pivots{std::vector<int>(n)};
    prepare("sytrf", int{n}, a.get(), a.lead);
    ASSERT_OK(run("sytrf", fill, int{n}, a.get(), a.lead, pivots.get(), work(), length, info.get()));
    const std::vector<int> narrow = pivots.read();
    const DeviceArray wide(std::vector<int64_t>(narrow.begin(), narrow.end()));
    const int64_t lead = a.lead;
    prepareX("sytrs", fill, n, sides, type, a.get(), lead, wide.get(), type, b.get(), lead);
    ASSERT_OK(runPreparedX("sytrs", fill, n, sides, type, a.get(), lead, wide.get(), type, b.get(), lead));
    EXPECT_TRUE(near(whole * b.read(), b.shape));
  }
}

TEST_P(Factors, RefuseBadSizes) {
  const Mirrored a(random(4, 4), type);
  allocate(1 << 20);
  EXPECT_EQ(run("getrf", -1, 4, a.get(), 4, work(), nullptr, info.get()), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(run("potrf", kFills[0], 4, a.get(), 3, work(), 1 << 16, info.get()), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(run(twin("orgqr", "ungqr"), 3, 4, 2, a.get(), 4, a.get(), work(), 1 << 16, info.get()),
            CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_OK(run("potrf", kFills[0], 0, a.get(), 1, work(), 1 << 16, info.get()));
  EXPECT_TRUE(near(a.read(), a.shape));
}

TEST_P(Factors, FerryRefusesNullsAndWildPivots) {
  const int64_t n = 2;
  const Mirrored a(identity(n), type);
  const DeviceArray pivots(std::vector<int64_t>{-2, 1000});
  allocate(0);
  EXPECT_EQ(run("getrf", 4, 4, nullptr, 4, work(), nullptr, info.get()), CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(call("cusolverDn" + letter + "getrf_bufferSize", nullptr, 4, 4, a.get(), 4, &length),
            CUSOLVER_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(runPreparedX("sytrs", kFills[0], n, n, type, a.get(), n, pivots.get(), type, a.get(), n),
            CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(run(letter + "gesv", 2, 1, a.get(), 2, nullptr, a.get(), 2, a.get(), 2, work(), bytes, &length, info.get()),
            CUSOLVER_STATUS_INVALID_VALUE);
  EXPECT_EQ(run("gebrd_bufferSize", 4, 4, &length), CUSOLVER_STATUS_NOT_SUPPORTED);
}

}  // namespace
