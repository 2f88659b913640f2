// cuSOLVER's eigenvalues and singular values. The vectors' signs are free, so each test checks their equations.
#include "tests/libraries/dense/solver.h"

namespace {

using testing::Each;

constexpr cusolverEigMode_t kVectors = CUSOLVER_EIG_MODE_VECTOR, kNoVectors = CUSOLVER_EIG_MODE_NOVECTOR;

HostMatrix diagonal(const HostMatrix& values, int rows, int columns) {
  return tabulate(rows, columns, [&](int i, int j) { return i == j ? values(i, 0, N) : 0; });
}

bool isOrdered(const HostMatrix& values, double direction) {
  return std::is_sorted(values.values.begin(), values.values.begin() + values.rows,
                        [&](Number a, Number b) { return direction * a.real() < direction * b.real(); });
}

class Spectra : public Solver {
 protected:
  Spectra() {
    EXPECT_OK(cusolverDnCreateSyevjInfo(&forEigen));
    EXPECT_OK(cusolverDnCreateGesvdjInfo(&forSvd));
  }
  ~Spectra() override {
    EXPECT_OK(cusolverDnDestroySyevjInfo(forEigen));
    EXPECT_OK(cusolverDnDestroyGesvdjInfo(forSvd));
  }

  Mirrored reals(int rows, int columns = 1) {
    return {tabulate(rows, columns, [](int, int) { return 0; }), real};
  }

  void expectEigen(const HostMatrix& a, const HostMatrix& values, const HostMatrix& vectors) {
    EXPECT_TRUE(isOrdered(values, 1));
    EXPECT_TRUE(near(a * vectors, vectors * diagonal(values, vectors.columns, vectors.columns))) << a.rows;
    EXPECT_TRUE(near(after(C, vectors) * vectors, identity(vectors.columns))) << a.rows;
  }

  void expectSvd(const HostMatrix& a, const HostMatrix& u, const HostMatrix& values, const HostMatrix& v) {
    EXPECT_TRUE(isOrdered(values, -1) && values(values.rows - 1, 0, N).real() >= 0);
    EXPECT_TRUE(near(u * diagonal(values, u.columns, v.columns) * after(C, v), a)) << a.rows << " by " << a.columns;
    for (const HostMatrix& vectors : {u, v}) EXPECT_TRUE(near(after(C, vectors) * vectors, identity(vectors.columns)));
  }

  int runEigenBatch(cusolverEigMode_t mode, cublasFillMode_t fill, const Mirrored& a, const Mirrored& values) {
    const std::string routine = twin("syevjBatched", "heevjBatched");
    const int n = a.shape.rows;
    EXPECT_OK(run(routine + "_bufferSize", mode, fill, n, a.get(), a.lead, values.get(), &length, forEigen, kBatch));
    allocate(length * sizeof(Number));
    return run(routine, mode, fill, n, a.get(), a.lead, values.get(), work(), length, infos.get(), forEigen, kBatch);
  }

  syevjInfo_t forEigen = nullptr;
  gesvdjInfo_t forSvd = nullptr;
};

FOR_EACH_TYPE(Spectra);

TEST_P(Spectra, Hermitian) {
  const int n = 41;
  for (cublasFillMode_t fill : kFills) {
    const HostMatrix whole = hermitian(n);
    const Mirrored a(stored(whole, fill), type), again(a.shape, type), values = reals(n), alone = reals(n);
    prepare(twin("syevd", "heevd"), kVectors, fill, n, a.get(), a.lead, values.get());
    ASSERT_OK(
        run(twin("syevd", "heevd"), kVectors, fill, n, a.get(), a.lead, values.get(), work(), length, info.get()));
    EXPECT_THAT(info.read(), Each(0));
    expectEigen(whole, values.read(), a.read());
    prepareX("syevd", params, kNoVectors, fill, int64_t{n}, type, again.get(), int64_t{a.lead}, real, alone.get(),
             type);
    ASSERT_OK(runPreparedX("syevd", params, kNoVectors, fill, int64_t{n}, type, again.get(), int64_t{a.lead}, real,
                           alone.get(), type));
    EXPECT_TRUE(near(alone.read(), values.read()));
  }
}

TEST_P(Spectra, SomeOfHermitian) {
  const int64_t n = 10;
  const HostMatrix whole = tabulate(n, n, [](int i, int j) { return i == j ? 9 - i : 0.01; });
  for (cusolverEigRange_t range : {CUSOLVER_EIG_RANGE_I, CUSOLVER_EIG_RANGE_V}) {
    const Mirrored a(whole, type), values = reals(n);
    const HostScalar low(1.5, real), high(4.5, real);
    int64_t found = 0;
    prepareX("syevdx", params, kVectors, range, kFills[0], n, type, a.get(), n, low.get(), high.get(), int64_t{3},
             int64_t{5}, &found, real, values.get(), type);
    ASSERT_OK(runPreparedX("syevdx", params, kVectors, range, kFills[0], n, type, a.get(), n, low.get(), high.get(),
                           int64_t{3}, int64_t{5}, &found, real, values.get(), type));
    ASSERT_EQ(found, 3);
    EXPECT_NEAR(values.read()(0, 0).real(), 2, 0.01);
    expectEigen(whole, corner(values.read(), 3, 1), corner(a.read(), n, 3));
  }
}

TEST_P(Spectra, Generalised) {
  const int n = 14;
  const Mirrored a(hermitian(n), type), b(positiveDefinite(n), type), values = reals(n);
  const std::string routine = twin("sygvd", "hegvd");
  prepare(routine, CUSOLVER_EIG_TYPE_1, kVectors, kFills[1], n, a.get(), n, b.get(), n, values.get());
  ASSERT_OK(run(routine, CUSOLVER_EIG_TYPE_1, kVectors, kFills[1], n, a.get(), n, b.get(), n, values.get(), work(),
                length, info.get()));
  EXPECT_TRUE(near(a.shape * a.read(), b.shape * a.read() * diagonal(values.read(), n, n)));
  EXPECT_TRUE(near(after(C, a.read()) * b.shape * a.read(), identity(n)));
}

TEST_P(Spectra, HermitianBatch) {
  for (int n : {1, 2, 7, 32, 33}) {
    const cublasFillMode_t fill = kFills[n % 2];
    const HostMatrix column = random(n, 1);
    const std::vector members{hermitian(n), column * after(C, column), 0.0 * identity(n)};
    const Mirrored a(sideBySide({stored(members[0], fill), members[1], members[2]}), type), again(a.shape, type);
    const Mirrored values = reals(n, kBatch), alone = reals(n, kBatch);
    ASSERT_OK(runEigenBatch(kVectors, fill, a, values));
    EXPECT_THAT(infos.read(), Each(0));
    for (int i = 0; i < kBatch; ++i) expectEigen(members[i], values.read(i, kBatch), a.read(i, kBatch));
    ASSERT_OK(runEigenBatch(kNoVectors, fill, again, alone));
    EXPECT_TRUE(near(alone.read(), values.read()));
  }
}

// A real matrix's vectors for a conjugate pair are a real part and an imaginary one.
TEST_P(Spectra, General) {
  const int64_t n = 11;
  const cudaDataType complex = isWide ? CUDA_C_64F : CUDA_C_32F;
  const Mirrored a(random(n, n, 0), type), right(random(n, n, 0), type), values(random(n, 1), complex);
  prepareX("geev", params, kNoVectors, kVectors, n, type, a.get(), n, complex, values.get(), type, nullptr, n, type,
           right.get(), n, type);
  ASSERT_OK(runPreparedX("geev", params, kNoVectors, kVectors, n, type, a.get(), n, complex, values.get(), type,
                         nullptr, n, type, right.get(), n, type));
  const HostMatrix spectrum = values.read(), stored = right.read();
  const HostMatrix vectors = tabulate(n, n, [&](int i, int j) {
    const double side = isComplex(type) ? 0 : spectrum(j, 0, N).imag();
    if (side == 0) return stored(i, j, N);
    return side > 0 ? Number(stored(i, j, N).real(), stored(i, j + 1, N).real())
                    : Number(stored(i, j - 1, N).real(), -stored(i, j, N).real());
  });
  EXPECT_TRUE(near(a.shape * vectors, vectors * diagonal(spectrum, n, n)));
  EXPECT_TRUE(near(banded(after(C, vectors) * vectors, 0, 0), identity(n)));
}

TEST_P(Spectra, Svd) {
  const int m = 30, n = 12;
  for (signed char job : {'A', 'S', 'O'}) {
    const Mirrored a(random(m, n), type), u(random(m, job == 'A' ? m : n), type), v(random(n, n), type),
        values = reals(n);
    prepare("gesvd", m, n);
    ASSERT_OK(run("gesvd", job, static_cast<signed char>('A'), m, n, a.get(), a.lead, values.get(), u.get(), u.lead,
                  v.get(), v.lead, work(), length, nullptr, info.get()));
    EXPECT_THAT(info.read(), Each(0));
    expectSvd(a.shape, (job == 'O' ? a : u).read(), values.read(), after(C, v.read()));
  }
}

TEST_P(Spectra, SvdByJacobi) {
  for (auto [m, n, isThin] : {std::tuple(9, 40, 0), {9, 40, 1}, {40, 9, 1}}) {
    const Mirrored a(random(m, n), type), u(random(m, isThin ? 9 : m), type), v(random(n, isThin ? 9 : n), type),
        values = reals(9);
    ASSERT_OK(run("gesvdj_bufferSize", kVectors, isThin, m, n, a.get(), a.lead, values.get(), u.get(), u.lead, v.get(),
                  v.lead, &length, forSvd));
    allocate(length * sizeof(Number));
    ASSERT_OK(run("gesvdj", kVectors, isThin, m, n, a.get(), a.lead, values.get(), u.get(), u.lead, v.get(), v.lead,
                  work(), length, info.get(), forSvd));
    expectSvd(a.shape, u.read(), values.read(), v.read());
  }
}

TEST_P(Spectra, SvdBatch) {
  for (auto [m, n] : {std::pair(1, 1), {3, 3}, {32, 5}, {6, 21}, {32, 32}}) {
    const std::vector members{random(m, n), random(m, 1) * random(1, n), 0.0 * random(m, n)};
    const Mirrored a(sideBySide(members), type), u(random(m, m * kBatch), type), v(random(n, n * kBatch), type);
    const Mirrored values = reals(std::min(m, n), kBatch);
    ASSERT_OK(run("gesvdjBatched_bufferSize", kVectors, m, n, a.get(), a.lead, values.get(), u.get(), u.lead, v.get(),
                  v.lead, &length, forSvd, kBatch));
    allocate(length * sizeof(Number));
    ASSERT_OK(run("gesvdjBatched", kVectors, m, n, a.get(), a.lead, values.get(), u.get(), u.lead, v.get(), v.lead,
                  work(), length, infos.get(), forSvd, kBatch));
    EXPECT_THAT(infos.read(), Each(0));
    for (int i = 0; i < kBatch; ++i)
      expectSvd(members[i], u.read(i, kBatch), values.read(i, kBatch), v.read(i, kBatch));
  }
}

TEST_P(Spectra, LargestOfSvd) {
  const int m = 20, n = 6, rank = 2;
  const std::vector members{random(m, n), random(m, n), random(m, rank) * random(rank, n)};
  const Mirrored a(sideBySide(members), type), u(random(m, n * kBatch), type), v(random(n, n * kBatch), type),
      values = reals(n, kBatch);
  const auto strideOf = [](const Mirrored& batch) { return 1LL * batch.lead * n; };
  const auto with = [&](const std::string& routine, auto... rest) {
    return run(routine, kVectors, rank, m, n, a.get(), a.lead, strideOf(a), values.get(), 1LL * n, u.get(), u.lead,
               strideOf(u), v.get(), v.lead, strideOf(v), rest..., kBatch);
  };
  ASSERT_OK(with("gesvdaStridedBatched_bufferSize", &length));
  allocate(length * sizeof(Number));
  std::vector<double> residuals(kBatch);
  ASSERT_OK(with("gesvdaStridedBatched", work(), length, infos.get(), residuals.data()));
  expectSvd(members[2], corner(u.read(2, kBatch), m, rank), corner(values.read(2, kBatch), rank, 1),
            corner(v.read(2, kBatch), n, rank));
}

TEST_P(Spectra, FerryScalesAndTellsOfNans) {
  for (int n : {5, 40}) {
    std::vector members{1e25 * hermitian(n), hermitian(n), hermitian(n)};
    members[1](3, 1) = NAN;
    members[2](2, 2) = INFINITY;
    const Mirrored a(sideBySide(members), type), values = reals(n, kBatch);
    ASSERT_OK(runEigenBatch(kVectors, kFills[0], a, values));
    EXPECT_THAT(infos.read(), testing::ElementsAre(0, testing::Gt(0), testing::Gt(0)));
    expectEigen(members[0], values.read(0, kBatch), a.read(0, kBatch));
    EXPECT_TRUE(std::isnan(values.read(2, kBatch)(0, 0).real()));
  }
}

// It does so before it reads the matrix.
TEST_P(Spectra, FerryRefusesAWorkspaceThatLapackCannotCount) {
  const int n = 32768;
  void* const any = info.get();
  EXPECT_EQ(run(twin("syevd", "heevd"), kVectors, kFills[0], n, any, n, any, nullptr, 0, any),
            CUSOLVER_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(run("gesvdj", kVectors, 1, n, n, any, n, any, any, n, any, n, nullptr, 0, any, forSvd),
            CUSOLVER_STATUS_NOT_SUPPORTED);
}

TEST_P(Spectra, FerryRefusesToCaptureTheHostsWork) {
  const Mirrored a(hermitian(4), type), values = reals(4);
  cudaStream_t stream;
  cudaGraph_t graph;
  ASSERT_OK(cudaStreamCreate(&stream));
  ASSERT_OK(call("cusolverDnSetStream", solver, stream));
  ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(run(twin("syevd", "heevd"), kVectors, kFills[0], 4, a.get(), 4, values.get(), nullptr, 0, info.get()),
            CUSOLVER_STATUS_NOT_SUPPORTED);
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_OK(cudaStreamDestroy(stream));
}

}  // namespace
