// cuBLAS against a plain model. NVIDIA's library passes these too, but for those named Ferry...
#include <atomic>
#include <limits>
#include <thread>

#include "tests/libraries/product_model.h"

namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct GemmTypes {
  cudaDataType input, output, scalars;
  cublasComputeType_t compute;
};

TEST_F(Blas, GemmExInEachCombinationOfTypes) {
  const GemmTypes all[] = {{CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F},
                           {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
                           {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
                           {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F},
                           {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
                           {CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F}};
  for (auto [input, output, scalars, compute] : all) {
    for (int n : {1, 12}) {
      const int m = 68, k = 20;
      cublasOperation_t operation = isComplex(input) ? C : T;
      HostMatrix a = random(m, k, input, operation), b = random(k, n, input), c = random(m, n, output);
      OnDevice da(a.values, input), db(b.values, input), dc(c.values, output);
      ASSERT_OK(cublasGemmEx(blas, operation, N, m, n, k, HostScalar(7, scalars).get(), da.get(), input, a.lead,
                             db.get(), input, b.lead, HostScalar(-2, scalars).get(), dc.get(), output, c.lead, compute,
                             CUBLAS_GEMM_DEFAULT));
      EXPECT_TRUE(dc.holds(product(7, a, operation, b, N, -2, c).values)) << input << " to " << output << ", n " << n;
    }
  }
}

TEST_F(Blas, GemmInEachLayoutAndAcrossTileEdges) {
  for (auto [m, n, k] : {std::array{65, 67, 17}, {1, 40, 33}, {33, 1, 50}, {3, 2, 0}, {64, 64, 16}}) {
    for (auto [aOperation, bOperation] : {std::pair{N, N}, {N, T}, {T, N}, {T, T}}) {
      HostMatrix a = random(m, k, CUDA_R_32F, aOperation, 1), b = random(k, n, CUDA_R_32F, bOperation, 3);
      HostMatrix c = random(m, n, CUDA_R_32F);
      OnDevice da(a.values, CUDA_R_32F), db(b.values, CUDA_R_32F), dc(c.values, CUDA_R_32F);
      float alpha = 0.5, beta = 3;
      ASSERT_OK(cublasSgemm(blas, aOperation, bOperation, m, n, k, &alpha, da.get(), a.lead, db.get(), b.lead, &beta,
                            dc.get(), c.lead));
      EXPECT_TRUE(dc.holds(product(alpha, a, aOperation, b, bOperation, beta, c).values)) << m << "x" << n << "x" << k;
    }
  }
}

TEST_F(Blas, AZeroFactorLeavesItsOperandUnread) {
  OnDevice nans(Numbers(4, kNan), CUDA_R_32F), twos(Numbers(4, 2), CUDA_R_32F), c(Numbers(4, kNan), CUDA_R_32F);
  float zero = 0, three = 3;
  ASSERT_OK(cublasSgemm(blas, N, N, 2, 2, 2, &three, twos.get(), 2, twos.get(), 2, &zero, c.get(), 2));
  EXPECT_TRUE(c.holds(Numbers(4, 24)));
  ASSERT_OK(cublasSgemm(blas, N, N, 2, 2, 2, &zero, nans.get(), 2, nans.get(), 2, &three, c.get(), 2));
  EXPECT_TRUE(c.holds(Numbers(4, 72)));
  ASSERT_OK(cublasSgeam(blas, N, N, 2, 2, &three, twos.get(), 2, &zero, nans.get(), 2, c.get(), 2));
  EXPECT_TRUE(c.holds(Numbers(4, 6)));
}

TEST_F(Blas, FerryIgnoresAlphaInAnEmptyProduct) {
  DeviceArray<float> c({1, 2, 3, 4});
  float alpha = kNan, beta = 2;
  ASSERT_OK(cublasSgemm(blas, N, N, 2, 2, 0, &alpha, nullptr, 2, nullptr, 1, &beta, c.get(), 2));
  EXPECT_THAT(c.read(), testing::ElementsAre(2, 4, 6, 8));
}

TEST_F(Blas, BatchedGemvFromHalves) {
  OnDevice a({1, 2, 3, 4}, CUDA_R_16F), x({1, 10, 100, 1000}, CUDA_R_16F), y({1, 2, 3, 4}, CUDA_R_32F);
  float alpha = 2, beta = -1;
  ASSERT_OK(cublasHSSgemvStridedBatched(blas, N, 2, 2, &alpha, a.get(), 2, 0, x.get(), 1, 2, &beta, y.get(), 1, 2, 2));
  EXPECT_TRUE(y.holds({61, 82, 6197, 8396}));
}

TEST_F(Blas, BatchesByStrideAndByPointer) {
  const int m = 5, n = 3, k = 4;
  // The batches lie side by side, and share A.
  HostMatrix a = random(m, k, CUDA_R_32F), b = random(k, 2 * n, CUDA_R_32F), c = random(m, 2 * n, CUDA_R_32F);
  OnDevice da(a.values, CUDA_R_32F), db(b.values, CUDA_R_32F), dc(c.values, CUDA_R_32F);
  DeviceArray<float> factors({2, 1});
  ASSERT_OK(cublasSetPointerMode_v2(blas, CUBLAS_POINTER_MODE_DEVICE));
  ASSERT_OK(cublasSgemmStridedBatched(blas, N, N, m, n, k, factors.get(), da.get(), a.lead, 0, db.get(), b.lead,
                                      n * b.lead, factors.get() + 1, dc.get(), c.lead, n * c.lead, 2));
  EXPECT_TRUE(dc.holds(product(2, a, N, b, N, 1, c).values));

  float *bStart = db.get(), *cStart = dc.get();
  DeviceArray<void*> as({da.get(), da.get()}), bs({bStart + n * b.lead, bStart}), cs({cStart + n * c.lead, cStart});
  ASSERT_OK(cublasGemmBatchedEx(blas, N, N, m, n, k, factors.get(), as.get(), CUDA_R_32F, a.lead, bs.get(), CUDA_R_32F,
                                b.lead, factors.get() + 1, cs.get(), CUDA_R_32F, c.lead, 2, CUBLAS_COMPUTE_32F,
                                CUBLAS_GEMM_DEFAULT));
  EXPECT_TRUE(dc.holds(product(4, a, N, b, N, 1, c).values));
}

// The routines of one of BLAS's four types.
template <cudaDataType kType, cudaDataType kReal, auto kGemv, auto kTrsm, auto kGeam, auto kAxpy, auto kNorm, auto kSum,
          auto kLargest>
struct Routines {
  static constexpr cudaDataType type = kType, real = kReal;
  static constexpr auto gemv = kGemv;
  static constexpr auto trsm = kTrsm;
  static constexpr auto geam = kGeam;
  static constexpr auto axpy = kAxpy;
  static constexpr auto norm = kNorm;
  static constexpr auto sum = kSum;
  static constexpr auto largest = kLargest;
};
#define ROUTINES(X, x, Norm, type, real)                                                                  \
  struct X##Routines                                                                                      \
      : Routines<type, real, cublas##X##gemv_v2, cublas##X##trsm_v2, cublas##X##geam, cublas##X##axpy_v2, \
                 cublas##Norm##nrm2_v2, cublas##Norm##asum_v2, cublasI##x##amax_v2> {};
ROUTINES(S, s, S, CUDA_R_32F, CUDA_R_32F)
ROUTINES(D, d, D, CUDA_R_64F, CUDA_R_64F)
ROUTINES(C, c, Sc, CUDA_C_32F, CUDA_R_32F)
ROUTINES(Z, z, Dz, CUDA_C_64F, CUDA_R_64F)

template <class>
class BlasOf : public Blas {};
using FourTypes = testing::Types<SRoutines, DRoutines, CRoutines, ZRoutines>;
TYPED_TEST_SUITE(BlasOf, FourTypes);

TYPED_TEST(BlasOf, GemvWithSteps) {
  constexpr cudaDataType type = TypeParam::type;
  for (cublasOperation_t operation : {N, T, C}) {
    const int rows = 19, columns = 35;
    HostMatrix a = this->random(rows, columns, type, operation), x = this->random(1, columns, type, N, 1);
    HostMatrix y = this->random(1, rows, type, N, 2), backwards = x;
    for (int i = 0; i < columns; ++i) backwards(0, i) = x(0, columns - 1 - i);
    OnDevice da(a.values, type), dx(backwards.values, type), dy(y.values, type);
    ASSERT_OK(TypeParam::gemv(this->blas, operation, a.rows, a.columns, HostScalar(2, type).get(), da.get(), a.lead,
                              dx.get(), -x.lead, HostScalar(-1, type).get(), dy.get(), y.lead));
    HostMatrix wanted = product(2, a, operation, x, T, 0, this->random(rows, 1, type));
    for (int i = 0; i < rows; ++i) y(0, i) = wanted(i, 0) - y(0, i);
    EXPECT_TRUE(dy.holds(y.values)) << operation;
  }
}

TYPED_TEST(BlasOf, TrsmUndoesAProduct) {
  constexpr cudaDataType type = TypeParam::type;
  for (int choice = 0; choice < 24; ++choice) {
    auto side = static_cast<cublasSideMode_t>(choice & 1);
    auto fill = static_cast<cublasFillMode_t>(choice >> 1 & 1);
    auto diagonal = static_cast<cublasDiagType_t>(choice >> 2 & 1);
    auto operation = static_cast<cublasOperation_t>(choice >> 3);
    const int size = 35;
    bool isLeft = side == CUBLAS_SIDE_LEFT;
    // What is outside the triangle must not be read. The diagonal divides exactly.
    HostMatrix stored = this->random(size, size, type), triangle = stored;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        if (fill == CUBLAS_FILL_MODE_LOWER ? j > i : j < i) triangle(i, j) = 0, stored(i, j) = kNan;
      }
      stored(i, i) = isComplex(type) && i % 2 ? Number(0, 2) : -4;
      triangle(i, i) = diagonal == CUBLAS_DIAG_UNIT ? 1 : stored(i, i);
    }
    HostMatrix x = this->random(isLeft ? size : 3, isLeft ? 3 : size, type);
    HostMatrix b =
        isLeft ? product(0.5, triangle, operation, x, N, 0, x) : product(0.5, x, N, triangle, operation, 0, x);
    OnDevice da(stored.values, type), db(b.values, type);
    ASSERT_OK(TypeParam::trsm(this->blas, side, fill, operation, diagonal, x.rows, x.columns, HostScalar(2, type).get(),
                              da.get(), stored.lead, db.get(), b.lead));
    EXPECT_TRUE(db.holds(x.values)) << choice;
  }
}

TYPED_TEST(BlasOf, GeamAndAxpy) {
  constexpr cudaDataType type = TypeParam::type;
  const int m = 23, n = 14;
  HostMatrix a = this->random(m, n, type, C), b = this->random(m, n, type), c = this->random(m, n, type);
  OnDevice da(a.values, type), db(b.values, type), dc(c.values, type);
  Number alpha = isComplex(type) ? Number(2, -1) : 2;
  ASSERT_OK(TypeParam::geam(this->blas, C, N, m, n, HostScalar(alpha, type).get(), da.get(), a.lead,
                            HostScalar(3, type).get(), db.get(), b.lead, dc.get(), c.lead));
  for (int i = 0; i < m * n; ++i) c(i % m, i / m) = alpha * a(i % m, i / m, C) + 3.0 * b(i % m, i / m);
  EXPECT_TRUE(dc.holds(c.values));

  ASSERT_OK(TypeParam::axpy(this->blas, n, HostScalar(alpha, type).get(), db.get(), 1, dc.get(), -c.lead));
  for (int i = 0; i < n; ++i) c(0, n - 1 - i) += alpha * b(i, 0);
  EXPECT_TRUE(dc.holds(c.values));
}

TYPED_TEST(BlasOf, Reductions) {
  constexpr cudaDataType type = TypeParam::type, real = TypeParam::real;
  for (int n : {0, 5, 5000}) {
    HostMatrix x = this->random(1, n, type, N, 1), y = this->random(n, 1, type);
    if (n) x(0, n / 2) = x(0, n - 1) = -9;
    OnDevice dx(x.values, type), dy(y.values, type);
    Number dot;
    double squares = 0, magnitudes = 0;
    for (int i = 0; i < n; ++i) {
      dot += conj(x(0, i)) * y(i, 0);
      squares += norm(x(0, i));
      magnitudes += std::abs(x(0, i).real()) + std::abs(x(0, i).imag());
    }
    HostScalar result(-1, type);
    ASSERT_OK(cublasDotcEx(this->blas, n, dx.get(), type, x.lead, dy.get(), type, 1, result.get(), type, type));
    EXPECT_EQ(result.read(type), dot);
    ASSERT_OK(TypeParam::sum(this->blas, n, dx.get(), x.lead, result.get()));
    EXPECT_EQ(result.read(real), magnitudes);
    ASSERT_OK(TypeParam::norm(this->blas, n, dx.get(), x.lead, result.get()));
    EXPECT_NEAR(result.read(real).real(), std::sqrt(squares), std::sqrt(squares) * (real == CUDA_R_32F ? 1e-6 : 1e-14));
    int position = -1;
    ASSERT_OK(TypeParam::largest(this->blas, n, dx.get(), x.lead, &position));
    EXPECT_EQ(position, n ? n / 2 + 1 : 0);
  }
}

TEST_F(Blas, ResultsOnTheDevice) {
  DeviceArray<float> x({3e30f, -4e30f, 0, 0}), norm({0});
  DeviceArray<int64_t> position({-1});
  ASSERT_OK(cublasSetPointerMode_v2(blas, CUBLAS_POINTER_MODE_DEVICE));
  ASSERT_OK(cublasSnrm2_v2(blas, 4, x.get(), 1, norm.get()));
  EXPECT_FLOAT_EQ(norm.read()[0], 5e30f) << "the squares must not overflow";
  ASSERT_OK(cublasIsamin_v2_64(blas, 4, x.get(), 1, position.get()));
  EXPECT_EQ(position.read()[0], 3);
}

TEST_F(Blas, AWorkspaceKeepsAllocationsOutOfAGraph) {
  const int length = 5000, workspaceBytes = 1 << 20;
  DeviceArray<float> x(std::vector<float>(length, -2)), sum({0});
  DeviceArray<char> workspace((std::vector<char>(workspaceBytes)));
  ASSERT_OK(cublasSetStream(blas, cudaStreamPerThread));
  ASSERT_OK(cublasSetWorkspace_v2(blas, workspace.get(), workspaceBytes));
  ASSERT_OK(cublasSetPointerMode_v2(blas, CUBLAS_POINTER_MODE_DEVICE));
  cudaGraph_t graph, clone;
  ASSERT_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cublasSasum_v2(blas, length, x.get(), 1, sum.get()));
  ASSERT_OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  ASSERT_OK(cudaGraphClone(&clone, graph)) << "a graph with allocations cannot be cloned";
  EXPECT_OK(cudaGraphDestroy(graph));
  runGraph(clone);
  EXPECT_THAT(sum.read(), testing::ElementsAre(2 * length));
}

TEST_F(Blas, SmallRoutines) {
  using Floats = std::vector<float>;
  DeviceArray<float> x({1, 2, 3, 4}), y({0, 0, 0, 0});
  float two = 2, three = 3;
  ASSERT_OK(cublasScopy_v2(blas, 4, x.get(), -1, y.get(), 1));
  EXPECT_EQ(y.read(), (Floats{4, 3, 2, 1}));
  ASSERT_OK(cublasSswap_v2(blas, 2, x.get(), 2, y.get(), 1));
  EXPECT_EQ(x.read(), (Floats{4, 2, 3, 4}));
  ASSERT_OK(cublasSscal_v2(blas, 2, &two, y.get(), 2));
  EXPECT_EQ(y.read(), (Floats{2, 3, 4, 1}));
  ASSERT_OK(cublasCsscal_v2(blas, 1, &three, AnyPointer{y.get()}, 1));
  EXPECT_EQ(y.read(), (Floats{6, 9, 4, 1}));
  ASSERT_OK(cublasSrot_v2(blas, 1, x.get(), 1, y.get(), 1, &two, &three));
  EXPECT_EQ(x.read(), (Floats{26, 2, 3, 4}));
  EXPECT_EQ(y.read(), (Floats{0, 9, 4, 1}));
  ASSERT_OK(cublasSger_v2(blas, 2, 2, &two, x.get() + 1, 1, x.get() + 2, 1, y.get(), 2));
  EXPECT_EQ(y.read(), (Floats{12, 27, 20, 25}));
  ASSERT_OK(cublasSdgmm(blas, CUBLAS_SIDE_RIGHT, 2, 2, y.get(), 2, x.get() + 1, 1, y.get(), 2));
  EXPECT_EQ(y.read(), (Floats{24, 54, 60, 75}));

  Floats host{7, 8, 0, 0};
  ASSERT_OK(cublasSetVector(2, sizeof(float), host.data(), 1, y.get(), 3));
  ASSERT_OK(cublasGetMatrix(1, 2, sizeof(float), y.get() + 1, 2, host.data(), 3));
  EXPECT_EQ(host, (Floats{54, 8, 0, 8}));
}

TEST_F(Blas, RotatesComplexVectorsByARealAngle) {
  OnDevice x({{1, 2}, {3, 4}}, CUDA_C_32F), y({{10, 20}, 7, {30, 40}}, CUDA_C_32F);
  float cosine = 2, sine = 1;
  ASSERT_OK(cublasCsrot_v2(blas, 2, x.get(), 1, y.get(), -2, &cosine, &sine));
  EXPECT_TRUE(x.holds({{32, 44}, {16, 28}}));
  EXPECT_TRUE(y.holds({{17, 36}, 7, {59, 78}}));
}

TEST_F(Blas, VectorRoutinesThatNameTheirType) {
  DeviceArray<float> x({1, -5, 3}), y({0, 0, 0});
  ASSERT_OK(cublasCopyEx(blas, 2, x.get(), CUDA_R_32F, 1, y.get(), CUDA_R_32F, 2));
  EXPECT_THAT(y.read(), testing::ElementsAre(1, 0, -5));
  EXPECT_EQ(cublasCopyEx(blas, 1, x.get(), CUDA_R_32F, 1, y.get(), CUDA_R_64F, 1), CUBLAS_STATUS_NOT_SUPPORTED);
  int position[] = {-1, -1};
  ASSERT_OK(cublasIamaxEx(blas, 3, y.get(), CUDA_R_32F, 1, position));
  EXPECT_THAT(position, testing::ElementsAre(3, -1));
}

TEST_F(Blas, CopiesInAThreadThatHasNoContext) {
  DeviceArray<float> x({0});
  float value = 5;
  std::thread([&] { EXPECT_OK(cublasSetVector(1, sizeof value, &value, 1, x.get(), 1)); }).join();
  EXPECT_THAT(x.read(), testing::ElementsAre(5));
}

TEST_F(Blas, DestroyingAHandleWaitsForTheDevice) {
  static std::atomic<bool> isDone = false;
  cublasHandle_t other;
  ASSERT_OK(cublasCreate(&other));
  auto slowly = [](void*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    isDone = true;
  };
  ASSERT_OK(cudaLaunchHostFunc(nullptr, slowly, nullptr));
  ASSERT_OK(cublasDestroy(other));
  EXPECT_TRUE(isDone);
}

TEST_F(Blas, TrsmBatched) {
  DeviceArray<float> a({2, 1, 0, 4, 1, 3, 0, 2}), b({2, 9, 1, 7});
  DeviceArray<float*> as({a.get(), a.get() + 4}), bs({b.get(), b.get() + 2});
  float three = 3;
  ASSERT_OK(cublasStrsmBatched(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_NON_UNIT, 2, 1, &three,
                               as.get(), 2, bs.get(), 2, 2));
  EXPECT_THAT(b.read(), testing::ElementsAre(3, 6, 3, 6));
}

TEST_F(Blas, KeepsItsModesAndChecksItsArguments) {
  cudaStream_t stream;
  ASSERT_OK(cublasSetStream(blas, cudaStreamPerThread));
  ASSERT_OK(cublasGetStream_v2(blas, &stream));
  EXPECT_EQ(stream, cudaStreamPerThread);
  cublasMath_t mode;
  ASSERT_OK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
  ASSERT_OK(cublasGetMathMode(blas, &mode));
  EXPECT_EQ(mode, CUBLAS_TF32_TENSOR_OP_MATH);
  EXPECT_EQ(cublasSetPointerMode_v2(blas, static_cast<cublasPointerMode_t>(2)), CUBLAS_STATUS_INVALID_VALUE);
  int major;
  ASSERT_OK(cublasGetProperty(MAJOR_VERSION, &major));
  EXPECT_EQ(major, 13);
  EXPECT_STREQ(cublasGetStatusName(CUBLAS_STATUS_ALLOC_FAILED), "CUBLAS_STATUS_ALLOC_FAILED");

  DeviceArray<float> array({0, 0, 0, 0});
  float one = 1, *x = array.get();
  EXPECT_EQ(cublasSgemm(nullptr, N, N, 2, 2, 2, &one, x, 2, x, 2, &one, x, 2), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cublasSgemm(blas, N, N, -1, 2, 2, &one, x, 2, x, 2, &one, x, 2), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 1, x, 2, &one, x, 2), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasSgemv_v2(blas, N, 2, 2, &one, x, 2, x, 1, &one, x, 0), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_OK(cublasSgemm(blas, N, N, 0, 2, 2, &one, nullptr, 1, nullptr, 2, &one, nullptr, 1));
  EXPECT_EQ(cublasGemmEx(blas, N, N, 1, 1, 1, &one, x, CUDA_R_64F, 1, x, CUDA_R_64F, 1, &one, x, CUDA_R_32F, 1,
                         CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            CUBLAS_STATUS_NOT_SUPPORTED);
}

// Each line breaks one of the manual's conditions.
TEST_F(Blas, RefusesWhatTheManualCallsInvalid) {
  DeviceArray<float> array({1, 2, 3, 4}), other({0, 0, 0, 0});
  float one = 1, *x = array.get(), *y = other.get();
  constexpr auto kLeft = CUBLAS_SIDE_LEFT;
  constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
  constexpr auto kUnit = CUBLAS_DIAG_UNIT;
  const auto* halves = reinterpret_cast<const __half*>(x);
#define EXPECT_INVALID(call) EXPECT_EQ(call, CUBLAS_STATUS_INVALID_VALUE)
  EXPECT_INVALID(cublasSgemv_v2(blas, N, 2, 2, &one, x, 2, x, 0, &one, y, 1));
  EXPECT_INVALID(cublasSgemv_v2(blas, N, 0, 0, &one, x, 2, x, 0, &one, y, 1));
  EXPECT_INVALID(cublasSgemv_v2(blas, N, 2, -1, &one, x, 2, x, 1, &one, y, 1));
  EXPECT_INVALID(cublasSgemv_v2(blas, CUBLAS_OP_T, 2, 1, &one, x, 1, x, 1, &one, y, 1));
  EXPECT_INVALID(cublasHSSgemvStridedBatched(blas, N, 2, 2, &one, halves, 2, 0, halves, 0, 0, &one, y, 1, 0, 1));
  EXPECT_INVALID(cublasHSSgemvStridedBatched(blas, N, 2, 2, &one, halves, 2, 0, halves, 1, 0, &one, y, 1, 0, -1));
  EXPECT_INVALID(cublasSger_v2(blas, 2, 2, &one, x, 0, x, 1, y, 2));
  EXPECT_INVALID(cublasSger_v2(blas, 2, 2, &one, x, 1, x, 0, y, 2));
  EXPECT_INVALID(cublasSger_v2(blas, 2, 2, &one, x, 1, x, 1, y, 1));
  EXPECT_INVALID(cublasSger_v2(blas, 2, 2, nullptr, x, 1, x, 1, y, 2));
  EXPECT_INVALID(cublasSgemm(blas, N, N, 2, 2, -1, &one, x, 2, x, 2, &one, y, 2));
  EXPECT_INVALID(cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 2, x, 1, &one, y, 2));
  EXPECT_INVALID(cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 2, x, 2, &one, y, 1));
  EXPECT_INVALID(cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 2, x, 2, nullptr, y, 2));
  EXPECT_INVALID(cublasSgemm(blas, N, N, 2, 2, 2, &one, x, 2, x, 2, &one, nullptr, 2));
  EXPECT_INVALID(cublasSgemmStridedBatched(blas, N, N, 2, 2, 2, &one, x, 2, 0, x, 2, 0, &one, y, 2, 0, -1));
  EXPECT_INVALID(cublasStrsm_v2(blas, kLeft, kLower, N, kUnit, 2, -1, &one, x, 2, y, 2));
  EXPECT_INVALID(cublasStrsm_v2(blas, CUBLAS_SIDE_RIGHT, kLower, N, kUnit, 1, 2, &one, x, 1, y, 1));
  EXPECT_INVALID(cublasStrsm_v2(blas, kLeft, kLower, N, kUnit, 2, 2, &one, x, 2, y, 1));
  EXPECT_INVALID(cublasStrsv_v2(blas, kLower, N, kUnit, 2, x, 2, y, 0));
  EXPECT_INVALID(cublasStrsv_v2(blas, kLower, N, kUnit, -1, x, 2, y, 1));
  EXPECT_INVALID(cublasSgeam(blas, CUBLAS_OP_T, N, 2, 2, &one, y, 2, &one, x, 2, y, 2));
  EXPECT_INVALID(cublasSgeam(blas, N, N, 2, 2, &one, x, 2, &one, x, 1, y, 2));
  EXPECT_INVALID(cublasSdgmm(blas, kLeft, 2, 2, x, 1, x, 1, y, 2));
  EXPECT_INVALID(cublasSnrm2_v2(blas, 2, x, 1, nullptr));
  EXPECT_INVALID(cublasIsamax_v2(blas, 2, x, 1, nullptr));
  EXPECT_INVALID(cublasSetVector(1, sizeof one, &one, 0, y, 1));
  EXPECT_THAT(other.read(), testing::Each(0));
}

TEST_F(Blas, FerrySaysOnceWhatItLacks) {
  float x = 1;
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) EXPECT_EQ(cublasSrotg_v2(blas, &x, &x, &x, &x), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "ferry: cublasSrotg_v2 is not supported\n");
}

}  // namespace
