// cuBLASLt against a plain model.
#include <cublasLt.h>

#include "tests/libraries/blas_model.h"

namespace {

// A matrix on both sides, and its layout. Its batches lie side by side. In row order it is the host's, transposed.
struct LtMatrix {
  LtMatrix(const HostMatrix& host, cudaDataType type, cublasLtOrder_t order = CUBLASLT_ORDER_COL, int batches = 1)
      : host(host), device(host.values, type) {
    uint64_t rows = host.rows, columns = host.columns / batches;
    const int64_t stride = host.lead * columns;
    if (order == CUBLASLT_ORDER_ROW) std::swap(rows, columns);
    EXPECT_OK(cublasLtMatrixLayoutInit_internal(&layout, sizeof layout, type, rows, columns, host.lead));
    set(CUBLASLT_MATRIX_LAYOUT_ORDER, order);
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches);
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
  }

  void set(cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    EXPECT_OK(cublasLtMatrixLayoutSetAttribute(&layout, attribute, &value, sizeof value));
  }

  HostMatrix host;
  OnDevice device;
  cublasLtMatrixLayoutOpaque_t layout;
};

class Lt : public Blas {
 protected:
  Lt() { EXPECT_OK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F)); }
  ~Lt() override { EXPECT_OK(cublasLtMatmulDescDestroy(matmul)); }

  cublasStatus_t set(cublasLtMatmulDescAttributes_t attribute, auto value) {
    return cublasLtMatmulDescSetAttribute(matmul, attribute, &value, sizeof value);
  }

  // cuBLAS's handle will do.
  cublasLtHandle_t handle() const { return reinterpret_cast<cublasLtHandle_t>(blas); }

  cublasStatus_t run(const void* alpha, LtMatrix& a, LtMatrix& b, const void* beta, LtMatrix& c, LtMatrix& d,
                     const cublasLtMatmulAlgo_t* algorithm = nullptr, void* workspace = nullptr, size_t bytes = 0) {
    return cublasLtMatmul(handle(), matmul, alpha, a.device.get(), &a.layout, b.device.get(), &b.layout, beta,
                          c.device.get(), &c.layout, d.device.get(), &d.layout, algorithm, workspace, bytes, stream);
  }

  // D, with `function(value, row, column)` of each of `values`.
  static Numbers into(HostMatrix d, HostMatrix values, auto function) {
    for (int j = 0; j < d.columns; ++j) {
      for (int i = 0; i < d.rows; ++i) d(i, j) = function(values(i, j).real(), i, j);
    }
    return d.values;
  }

  cublasLtMatmulDesc_t matmul = nullptr;
  cudaStream_t stream = nullptr;
  const float two = 2, minusOne = -1, zero = 0;
};

TEST_F(Lt, BiasAndReluWithCApartFromD) {
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_TRANSA, T));
  for (auto [m, n, output] :
       {std::tuple{72, 10, CUDA_R_16F}, {72, 10, CUDA_R_32F}, {21, 67, CUDA_R_16F}, {24, 1, CUDA_R_16F}}) {
    for (auto epilogue : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS}) {
      const int k = 24;
      LtMatrix a(random(m, k, CUDA_R_16F, T, 8), CUDA_R_16F), b(random(k, n, CUDA_R_16F, N, 8), CUDA_R_16F);
      LtMatrix c(random(m, n, output, N, 8), output), d(random(m, n, output, N, 16), output);
      LtMatrix bias(random(m, 1, output), output);
      ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue));
      ASSERT_OK(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device.bytes.get()));
      ASSERT_OK(run(&two, a, b, &minusOne, c, d));
      auto finish = [&](double value, int row, int) {
        if (epilogue & CUBLASLT_EPILOGUE_BIAS) value += bias.host(row, 0).real();
        return epilogue & CUBLASLT_EPILOGUE_RELU ? std::max(value, 0.0) : value;
      };
      EXPECT_TRUE(d.device.holds(into(d.host, realProduct(2, a.host, T, b.host, N, -1, c.host), finish)))
          << m << "x" << n << ", epilogue " << epilogue;
      EXPECT_TRUE(c.device.holds(c.host.values));
    }
  }
}

TEST_F(Lt, LargeTileWithABias) {
  const int m = 1168, n = 401, k = 584;
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_TRANSA, T));
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
  LtMatrix a(random(m, k, CUDA_R_16F, T, 8), CUDA_R_16F), b(random(k, n, CUDA_R_16F, N, 8), CUDA_R_16F);
  for (cudaDataType output : {CUDA_R_16F, CUDA_R_32F}) {
    LtMatrix d(random(m, n, output, N, 8), output), bias(random(m, 1, output), output);
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device.bytes.get()));
    ASSERT_OK(run(&two, a, b, &zero, d, d));
    auto biased = [&](double value, int row, int) { return value + bias.host(row, 0).real(); };
    EXPECT_TRUE(d.device.holds(into(d.host, realProduct(2, a.host, T, b.host, N, 0, d.host), biased))) << output;
  }
}

TEST_F(Lt, GeluIsTheTanhForm) {
  const int m = 16, n = 9, k = 30;
  for (auto [type, compute, tolerance] :
       {std::tuple{CUDA_R_32F, CUBLAS_COMPUTE_32F, 1e-5}, {CUDA_R_64F, CUBLAS_COMPUTE_64F, 1e-13}}) {
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute));
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, type));
    LtMatrix a(random(m, k, type), type), b(random(k, n, type), type);
    LtMatrix d(random(m, n, type, N, 8), type), bias(random(m, 1, type), type);
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS));
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device.bytes.get()));
    ASSERT_OK(run(HostScalar(0.25, type).get(), a, b, HostScalar(0, type).get(), d, d));
    const Numbers wanted =
        into(d.host, realProduct(0.25, a.host, N, b.host, N, 0, d.host), [&](double x, int row, int) {
          x += bias.host(row, 0).real();
          return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
        });
    const Numbers got = decode(d.device.bytes.read(), type);
    for (size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(got[i].real(), wanted[i].real(), tolerance) << i;
  }
}

TEST_F(Lt, RowOrderInBatchesWithABiasForEach) {
  const int m = 5, n = 8, k = 7, batches = 3;
  // Transposed, this is D = B A with one B, so the batches of A and D lie side by side.
  LtMatrix a(random(k, m * batches, CUDA_R_32F), CUDA_R_32F, CUBLASLT_ORDER_ROW, batches);
  LtMatrix b(random(n, k, CUDA_R_32F), CUDA_R_32F, CUBLASLT_ORDER_ROW);
  LtMatrix d(random(n, m * batches, CUDA_R_32F), CUDA_R_32F, CUBLASLT_ORDER_ROW, batches);
  LtMatrix bias(random(m * batches, 1, CUDA_R_32F), CUDA_R_32F);
  b.set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches);
  b.set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{0});
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.device.bytes.get()));
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t{m}));
  ASSERT_OK(run(&two, a, b, &minusOne, d, d));
  auto biased = [&](double value, int, int row) { return value + bias.host(row, 0).real(); };
  EXPECT_TRUE(d.device.holds(into(d.host, realProduct(2, b.host, N, a.host, N, -1, d.host), biased)));
}

TEST_F(Lt, EachPointerMode) {
  const int m = 8, n = 3, k = 5;
  LtMatrix a(random(m, k, CUDA_R_32F), CUDA_R_32F), b(random(k, n, CUDA_R_32F), CUDA_R_32F);
  LtMatrix c(random(m, n, CUDA_R_32F), CUDA_R_32F), d(c.host, CUDA_R_32F);
  const std::vector<float> alphas{3, 1, 0, -2, 4, 5, 6, 7}, betas{-2, 0, 1, 2, 3, 4, 5, 6};
  DeviceArray<float> alpha(alphas), beta(betas);
  for (int mode = CUBLASLT_POINTER_MODE_DEVICE; mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST; ++mode) {
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_POINTER_MODE, mode));
    const float* betaByMode[] = {nullptr, beta.get(), beta.get(), nullptr, &two};
    ASSERT_OK(run(alpha.get(), a, b, betaByMode[mode], c, d));
    auto scaled = [&](double sum, int row, int column) {
      const float factorByMode[] = {0, betas[0], betas[row], 0, 2};
      return alphas[mode == CUBLASLT_POINTER_MODE_DEVICE ? 0 : row] * sum +
             factorByMode[mode] * c.host(row, column).real();
    };
    EXPECT_TRUE(d.device.holds(into(d.host, realProduct(1, a.host, N, b.host, N, 0, c.host), scaled))) << mode;
  }
}

TEST_F(Lt, IntegersAndDoubles) {
  for (auto [compute, input, output] :
       {std::tuple{CUBLAS_COMPUTE_32I, CUDA_R_8I, CUDA_R_32I}, {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F}}) {
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute));
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, output));
    ASSERT_OK(set(CUBLASLT_MATMUL_DESC_TRANSA, T));
    LtMatrix a(random(24, 68, input, T), input), b(random(68, 20, input), input), d(random(24, 20, output), output);
    ASSERT_OK(run(HostScalar(3, output).get(), a, b, HostScalar(-2, output).get(), d, d));
    EXPECT_TRUE(d.device.holds(realProduct(3, a.host, T, b.host, N, -2, d.host).values)) << compute;
  }
}

TEST_F(Lt, FerrySplitsWithinTheWorkspaceAndNeverAllocates) {
  LtMatrix a(random(9, 2000, CUDA_R_32F), CUDA_R_32F), b(random(2000, 7, CUDA_R_32F), CUDA_R_32F);
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU));
  cublasLtMatmulPreference_t preference;
  ASSERT_OK(cublasLtMatmulPreferenceCreate(&preference));
  stream = cudaStreamPerThread;
  for (uint64_t allowed : {16, 1 << 20}) {
    LtMatrix d(random(9, 7, CUDA_R_32F), CUDA_R_32F);
    cublasLtMatmulHeuristicResult_t results[2];
    int found = 0;
    ASSERT_OK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &allowed, 8));
    ASSERT_OK(cublasLtMatmulAlgoGetHeuristic(handle(), matmul, &a.layout, &b.layout, &d.layout, &d.layout, preference,
                                             2, results, &found));
    ASSERT_EQ(found, 1);
    const size_t bytes = results[0].workspaceSize;
    EXPECT_EQ(bytes > 0, allowed > 16);
    DeviceArray<char> workspace(std::vector<char>(bytes + 1, 1));
    cudaGraph_t graph, clone;
    ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_OK(run(&two, a, b, &zero, d, d, &results[0].algo, workspace.get(), bytes));
    ASSERT_OK(cudaStreamEndCapture(stream, &graph));
    ASSERT_OK(cudaGraphClone(&clone, graph)) << "a graph with allocations cannot be cloned";
    EXPECT_OK(cudaGraphDestroy(graph));
    runGraph(clone);
    auto relu = [](double value, int, int) { return std::max(value, 0.0); };
    EXPECT_TRUE(d.device.holds(into(d.host, realProduct(2, a.host, N, b.host, N, 0, d.host), relu)));
    EXPECT_EQ(workspace.read().back(), 1);
  }
  EXPECT_OK(cublasLtMatmulPreferenceDestroy(preference));
}

TEST_F(Lt, FerryKeepsThePreferencesOfCuda11) {
  cublasLtMatmulPreference_t preference;
  ASSERT_OK(cublasLtMatmulPreferenceCreate(&preference));
  for (int32_t id : {2, 4, 10, 11, 13}) {
    const auto attribute = static_cast<cublasLtMatmulPreferenceAttributes_t>(id);
    int32_t value = 0;
    EXPECT_OK(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &id, 4));
    EXPECT_EQ(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &id, 2), CUBLAS_STATUS_INVALID_VALUE);
    EXPECT_OK(cublasLtMatmulPreferenceGetAttribute(preference, attribute, &value, 4, nullptr));
    EXPECT_EQ(value, id);
  }
  EXPECT_OK(cublasLtMatmulPreferenceDestroy(preference));
}

TEST_F(Lt, AttributesHaveSizesAndDefaults) {
  int32_t value = 0;
  size_t bytes = 0;
  ASSERT_OK(cublasLtMatmulDescGetAttribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr, 0, &bytes));
  EXPECT_EQ(bytes, sizeof(void*));
  ASSERT_OK(cublasLtMatmulDescGetAttribute(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, &value, sizeof value, nullptr));
  EXPECT_EQ(value, CUBLASLT_EPILOGUE_DEFAULT);
  EXPECT_EQ(set(CUBLASLT_MATMUL_DESC_TRANSA, int64_t{1}), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(set(static_cast<cublasLtMatmulDescAttributes_t>(1000), 0), CUBLAS_STATUS_INVALID_VALUE);
  cublasLtMatrixLayoutOpaque_t layout;
  EXPECT_EQ(cublasLtMatrixLayoutInit_internal(&layout, 8, CUDA_R_32F, 1, 1, 1), CUBLAS_STATUS_ALLOC_FAILED);
  cublasLtHandle_t own = nullptr;
  ASSERT_OK(cublasLtCreate(&own));
  EXPECT_OK(cublasLtDestroy(own));
}

TEST_F(Lt, FerryRejectsAndRefuses) {
  LtMatrix square(random(4, 4, CUDA_R_32F), CUDA_R_32F), wide(random(4, 5, CUDA_R_32F), CUDA_R_32F);
  LtMatrix halves(random(4, 4, CUDA_R_16F), CUDA_R_16F), d(random(4, 4, CUDA_R_32F), CUDA_R_32F);
  EXPECT_EQ(run(&two, wide, square, &zero, d, d), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(run(nullptr, square, square, &zero, d, d), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(run(&two, halves, square, &zero, d, d), CUBLAS_STATUS_NOT_SUPPORTED);
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS));
  EXPECT_EQ(run(&two, square, square, &zero, d, d), CUBLAS_STATUS_INVALID_VALUE) << "there is no bias";
  testing::internal::CaptureStderr();
  ASSERT_OK(set(CUBLASLT_MATMUL_DESC_EPILOGUE, 256));
  EXPECT_EQ(run(&two, square, square, &zero, d, d), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, &two), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "ferry: cublasLtEpilogue_t 256 is not supported\n"
            "ferry: CUBLASLT_MATMUL_DESC_A_SCALE_POINTER is not supported\n");
  EXPECT_TRUE(d.device.holds(d.host.values));
}

}  // namespace
