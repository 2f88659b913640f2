// cuBLASXt's routines, on matrices on the host and on the device.
#include <cublasXt.h>
#include <unistd.h>

#include <bit>

#include "tests/libraries/product_model.h"

namespace {

constexpr cudaDataType kType = CUDA_C_32F;
constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr cublasSideMode_t kLeft = CUBLAS_SIDE_LEFT, kRight = CUBLAS_SIDE_RIGHT;

// The lower triangle of one matrix, and above it that of op(`other`).
HostMatrix joined(HostMatrix lower, const HostMatrix& other, cublasOperation_t operation) {
  for (int j = 0; j < lower.columns; ++j) {
    for (int i = 0; i < j; ++i) lower(i, j) = other(i, j, operation);
  }
  return lower;
}

struct OnHost {
  explicit OnHost(const HostMatrix& matrix, cudaDataType type = kType)
      : type(type), bytes(encode(matrix.values, type)) {}
  AnyPointer get() const { return {bytes.data()}; }
  Numbers read() const { return decode(bytes, type); }

  cudaDataType type;
  std::vector<char> bytes;
};

class BlasXt : public Blas {
 protected:
  void SetUp() override {
    Blas::SetUp();
    int device = 0;
    ASSERT_OK(cublasXtCreate(&xt));
    ASSERT_OK(cublasXtDeviceSelect(xt, 1, &device));
  }
  void TearDown() override {
    EXPECT_OK(cublasXtDestroy(xt));
    Blas::TearDown();
  }

  cublasXtHandle_t xt = nullptr;
  const float zero = 0, one = 1, two = 2;
  const Number alpha{2, -1}, beta{-1, 3};
  const HostScalar alphas{alpha, kType}, betas{beta, kType};
};

TEST_F(BlasXt, TakesMatricesFromTheHostAndTheDevice) {
  const HostMatrix a = random(5, 7, CUDA_R_32F, T), b = random(7, 3, CUDA_R_32F), c = random(5, 3, CUDA_R_32F);
  const OnHost left(a, CUDA_R_32F), onHost(c, CUDA_R_32F);
  const OnDevice right(b.values, CUDA_R_32F), onDevice(c.values, CUDA_R_32F);
  for (AnyPointer result : {onHost.get(), onDevice.get()})
    ASSERT_OK(cublasXtSgemm(xt, T, N, 5, 3, 7, &two, left.get(), a.lead, right.get(), b.lead, &one, result, c.lead));
  EXPECT_EQ(onHost.read(), product(2, a, T, b, N, 1, c).values);
  EXPECT_TRUE(onDevice.holds(onHost.read()));
}

TEST_F(BlasXt, MultipliesBySymmetricMatrices) {
  const HostMatrix a = random(3, 3, kType), b = random(5, 3, kType), c = random(5, 3, kType);
  HostMatrix packed{};
  for (int j = 0; j < 3; ++j) {
    for (int i = j; i < 3; ++i) packed.values.push_back(a(i, j, N));
  }
  const OnHost ofDense(c), ofPacked(c);
  ASSERT_OK(cublasXtCsymm(xt, kRight, kLower, 5, 3, alphas.get(), OnHost(a).get(), a.lead, OnHost(b).get(), b.lead,
                          betas.get(), ofDense.get(), c.lead));
  ASSERT_OK(cublasXtCspmm(xt, kRight, kLower, 5, 3, alphas.get(), OnHost(packed).get(), OnHost(b).get(), b.lead,
                          betas.get(), ofPacked.get(), c.lead));
  EXPECT_EQ(ofDense.read(), product(alpha, b, N, joined(a, a, T), N, beta, c).values);
  EXPECT_EQ(ofPacked.read(), ofDense.read());
}

TEST_F(BlasXt, UpdatesOneTriangle) {
  const HostMatrix a = random(4, 6, kType, T), b = random(4, 6, kType, T);
  HostMatrix c = random(4, 4, kType);
  for (int i = 0; i < 4; ++i) c(i, i).imag(0);
  const OnHost ofOne(c), ofTwo(c);
  ASSERT_OK(cublasXtCherk(xt, kLower, C, 4, 6, &two, OnHost(a).get(), a.lead, &one, ofOne.get(), c.lead));
  ASSERT_OK(cublasXtCsyr2k(xt, kLower, T, 4, 6, alphas.get(), OnHost(a).get(), a.lead, OnHost(b).get(), b.lead,
                           betas.get(), ofTwo.get(), c.lead));
  EXPECT_EQ(ofOne.read(), joined(product(2, a, C, a, N, 1, c), c, N).values);
  EXPECT_EQ(ofTwo.read(), joined(product(alpha, b, T, a, N, 1, product(alpha, a, T, b, N, beta, c)), c, N).values);
}

TEST_F(BlasXt, SolvingUndoesATriangularProduct) {
  const HostMatrix a = random(4, 4, CUDA_R_32F), b = random(4, 6, CUDA_R_32F);
  HostMatrix triangle = joined(a, {4, 4, 4, Numbers(16)}, N);
  for (int i = 0; i < 4; ++i) triangle(i, i) = 1;
  const OnHost left(a, CUDA_R_32F), x(b, CUDA_R_32F);
  ASSERT_OK(cublasXtStrmm(xt, kLeft, kLower, T, CUBLAS_DIAG_UNIT, 4, 6, &one, left.get(), a.lead, x.get(), b.lead,
                          x.get(), b.lead));
  EXPECT_EQ(x.read(), product(1, triangle, T, b, N, 0, b).values);
  ASSERT_OK(cublasXtStrsm(xt, kLeft, kLower, T, CUBLAS_DIAG_UNIT, 4, 6, &one, left.get(), a.lead, x.get(), b.lead));
  EXPECT_EQ(x.read(), b.values);
}

TEST_F(BlasXt, FerryReadsNoInputThatItDoesNotNeed) {
  float c = 3;
  EXPECT_OK(cublasXtSgemm(xt, N, N, 1, 1, 9, &zero, nullptr, 1, nullptr, 9, &two, &c, 1));
  EXPECT_OK(cublasXtSgemm(xt, N, N, 1, 1, 0, &one, nullptr, 1, nullptr, 1, &two, &c, 1));
  EXPECT_OK(cublasXtSgemm(xt, N, N, 0, 0, 0, &one, nullptr, 1, nullptr, 1, &two, nullptr, 1));
  EXPECT_EQ(c, 12);
}

TEST_F(BlasXt, FerryChecksItsArguments) {
  float x = 3;
  const auto square = [&](size_t n, const float* a, size_t lead, cublasOperation_t operation = N) {
    return cublasXtSgemm(xt, operation, N, n, n, n, &one, a, lead, a, lead, &one, &x, lead);
  };
  EXPECT_EQ(square(1, nullptr, 1), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(square(2, &x, 1), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(square(SIZE_MAX, &x, SIZE_MAX), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(square(1, &x, 1, static_cast<cublasOperation_t>(9)), CUBLAS_STATUS_INVALID_VALUE);
  for (size_t huge : {size_t{1} << 24, size_t{1} << 40}) EXPECT_EQ(square(huge, &x, huge), CUBLAS_STATUS_ALLOC_FAILED);
  EXPECT_EQ(x, 3);
  int devices[] = {0, 99};
  EXPECT_EQ(cublasXtDeviceSelect(xt, 2, devices), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasXtDestroy(nullptr), CUBLAS_STATUS_NOT_INITIALIZED);
}

TEST_F(BlasXt, FerryWaitsForWorkOnAPoolsMemory) {
  cudaStream_t stream = nullptr;
  float *a = nullptr, c = 0;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaMallocAsync(reinterpret_cast<void**>(&a), sizeof *a, stream), cudaSuccess);
  ASSERT_EQ(cudaLaunchHostFunc(stream, [](void*) { usleep(200'000); }, nullptr), cudaSuccess);
  ASSERT_EQ(cudaMemsetAsync(a, 0x40, sizeof *a, stream), cudaSuccess);
  EXPECT_OK(cublasXtSgemm(xt, N, N, 1, 1, 1, &one, a, 1, &one, 1, &one, &c, 1));
  EXPECT_EQ(c, std::bit_cast<float>(0x40404040));
}

TEST_F(BlasXt, KeepsItsBlockLength) {
  int length = 0;
  EXPECT_OK(cublasXtSetBlockDim(xt, 64));
  EXPECT_EQ(cublasXtSetBlockDim(xt, 0), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_OK(cublasXtGetBlockDim(xt, &length));
  EXPECT_EQ(length, 64);
}

}  // namespace
