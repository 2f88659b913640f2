// The tiled products, at the sizes and alignments that choose each of their kernels.
#include "libraries/common/products/gemm.h"
#include "tests/libraries/blas_model.h"

namespace {

constexpr std::pair<cublasOperation_t, cublasOperation_t> kTranspositions[] = {{T, N}, {N, N}, {N, T}, {T, T}};

struct ProductTypes {
  const char* name;
  cudaDataType input, output;
  cublasComputeType_t compute;
};

struct ProductShape {
  int m, n, k, batches = 1;
  int padding = 16;  // Of each column. This keeps every type aligned.
};

class Products : public Blas, public testing::WithParamInterface<ProductTypes> {
 protected:
  // The batches of B and C lie side by side, and share A.
  void expectRight(ProductShape shape, std::pair<cublasOperation_t, cublasOperation_t> operations) {
    const auto [name, input, output, compute] = GetParam();
    const auto [m, n, k, batches, padding] = shape;
    const auto [aOperation, bOperation] = operations;
    const cudaDataType scalars = output == CUDA_R_32I ? CUDA_R_32I : CUDA_R_32F;
    HostMatrix a = random(m, k, input, aOperation, padding), b = random(k, n * batches, input, bOperation, padding);
    HostMatrix c = random(m, n * batches, output, N, padding);
    OnDevice da(a.values, input), db(b.values, input), dc(c.values, output);
    ASSERT_OK(cublasGemmStridedBatchedEx(blas, aOperation, bOperation, m, n, k, HostScalar(2, scalars).get(), da.get(),
                                         input, a.lead, 0, db.get(), input, b.lead, bOperation == N ? n * b.lead : n,
                                         HostScalar(-3, scalars).get(), dc.get(), output, c.lead, n * c.lead, batches,
                                         compute, CUBLAS_GEMM_DEFAULT));
    EXPECT_TRUE(dc.holds(realProduct(2, a, aOperation, b, bOperation, -3, c).values))
        << m << "x" << n << "x" << k << ", operations " << aOperation << bOperation << ", padding " << padding;
  }
};

TEST_P(Products, SmallTileInEachTransposition) {
  for (auto operations : kTranspositions) expectRight({80, 48, 112, 2}, operations);
}

TEST_P(Products, OddSizesAndLeads) {
  for (auto operations : kTranspositions) {
    expectRight({67, 65, 71, 1, 2}, operations);
    expectRight({25, 13, 2, 7, 1}, operations);
  }
}

TEST_P(Products, BatchesOfSmallMatrices) {
  for (auto operations : kTranspositions) {
    expectRight({5, 3, 2, 37, 1}, operations);
    expectRight({16, 16, 41, 3}, operations);
    expectRight({1, 7, 5, 200, 0}, operations);
  }
}

TEST_P(Products, DeepOnesAreSplit) {
  expectRight({16, 16, 1104, 2}, {T, N});
  expectRight({7, 9, 1001, 1, 0}, {N, T});
}

TEST_P(Products, OneRowOrColumn) {
  for (auto operations : kTranspositions) {
    expectRight({272, 1, 560, 2}, operations);
    expectRight({1, 37, 1001, 1, 1}, operations);
  }
}

TEST_P(Products, LargeTileInEachTransposition) {
  for (auto operations : kTranspositions) expectRight({1168, 400, 592}, operations);
}

INSTANTIATE_TEST_SUITE_P(Of, Products,
                         testing::Values(ProductTypes{"f16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F},
                                         ProductTypes{"bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
                                         ProductTypes{"widened", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                                         ProductTypes{"f32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                                         ProductTypes{"i8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I}),
                         [](const auto& info) { return info.param.name; });

ferry::libraries::Matrix view(const OnDevice& values, const HostMatrix& stored, cublasOperation_t operation) {
  const ferry::libraries::Matrix matrix{reinterpret_cast<uintptr_t>(values.bytes.get()), 0, 1, stored.lead};
  return operation == N ? matrix : transposed(matrix);
}

TEST_F(Blas, FerryCutsLongSidesIntoParts) {
  using namespace ferry::libraries;
  const int m = 21, n = 19, k = 33;
  for (auto [aOperation, bOperation] : kTranspositions) {
    HostMatrix a = random(m, k, CUDA_R_32F, aOperation), b = random(k, n, CUDA_R_32F, bOperation);
    HostMatrix c = random(m, n, CUDA_R_32F);
    OnDevice da(a.values, CUDA_R_32F), db(b.values, CUDA_R_32F), dc(c.values, CUDA_R_32F);
    const Epilogue epilogue{
        .d = {view(dc, c, N)}, .c = {view(dc, c, N)}, .alpha = kF32.factor(2), .beta = kF32.factor(-3)};
    runGemmInParts({kF32, {m, n, k, 1}, view(da, a, aOperation), view(db, b, bOperation), epilogue}, {}, 16);
    EXPECT_TRUE(dc.holds(realProduct(2, a, aOperation, b, bOperation, -3, c).values)) << aOperation << bOperation;
  }
}

// No virtual GPU has units for tf32, so cuBLAS would not choose these kernels.
TEST_F(Blas, FerryRoundsToTf32InEachTransposition) {
  using namespace ferry::libraries;
  const int m = 72, n = 68, k = 60;
  for (auto [aOperation, bOperation] : kTranspositions) {
    HostMatrix a = random(m, k, CUDA_R_32F, aOperation), b = random(k, n, CUDA_R_32F, bOperation);
    HostMatrix c = random(m, n, CUDA_R_32F), nearlyA = a;
    for (Number& value : nearlyA.values) value *= 1 - 0x1p-15;
    OnDevice da(nearlyA.values, CUDA_R_32F), db(b.values, CUDA_R_32F), dc(c.values, CUDA_R_32F);
    const Epilogue epilogue{.d = {view(dc, c, N)}, .alpha = kTf32.factor(1)};
    runGemm({kTf32, {m, n, k, 1}, view(da, a, aOperation), view(db, b, bOperation), epilogue}, {});
    EXPECT_TRUE(dc.holds(realProduct(1, a, aOperation, b, bOperation, 0, c).values)) << aOperation << bOperation;
  }
}

TEST_F(Blas, F32InputsKeepAllTheirBitsUnlessRoundingIsAllowed) {
  const float fine = 1 + 0x1p-20f, one = 1, zero = 0;
  DeviceArray<float> a({fine, 0, 0, fine}), identity({1, 0, 0, 1}), c({0, 0, 0, 0});
  ASSERT_OK(cublasSgemm(blas, N, N, 2, 2, 2, &one, a.get(), 2, identity.get(), 2, &zero, c.get(), 2));
  EXPECT_EQ(c.read(), a.read());
  ASSERT_OK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
  ASSERT_OK(cublasGemmEx(blas, N, N, 2, 2, 2, &one, identity.get(), CUDA_R_32F, 2, a.get(), CUDA_R_32F, 2, &zero,
                         c.get(), CUDA_R_32F, 2, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT));
  EXPECT_EQ(c.read(), a.read());
}

}  // namespace
