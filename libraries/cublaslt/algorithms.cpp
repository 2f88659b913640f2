// The calls that look for an algorithm. There is one.
#include <cstring>

#include "libraries/cublaslt/matmul.h"

namespace ferry::cublas::lt {
namespace {

constexpr int kAlgorithmId = 0;

// The bits of cublasLtNumericalImplFlags_t: the instruction, the sums' type, and the inputs'.
uint64_t implementationOf(Arithmetic arithmetic) {
  constexpr uint64_t kFma = 1, kHmma = 2, kImma = 4, kF32Sums = 2 << 8, kF64Sums = 4 << 8, kI32Sums = 8 << 8;
  if (arithmetic == kF16) return kHmma | kF32Sums | 0x1 << 16;
  if (arithmetic == kBf16) return kHmma | kF32Sums | 0x2 << 16;
  if (arithmetic == kTf32) return kHmma | kF32Sums | 0x4 << 16;
  if (arithmetic == kF32) return kFma | kF32Sums | 0x8 << 16;
  if (arithmetic == kF64) return kFma | kF64Sums | 0x10 << 16;
  return kImma | kI32Sums | 0x20 << 16;
}

cublasLtMatmulAlgo_t opaque(const Algorithm& algorithm) {
  cublasLtMatmulAlgo_t result{};
  std::memcpy(result.data, &algorithm, sizeof algorithm);
  return result;
}

void getHeuristic(cublasLtHandle_t handle, const Matmul* matmul, const Layout* a, const Layout* b, const Layout* c,
                  const Layout* d, const Preference* preference, int wanted, cublasLtMatmulHeuristicResult_t* results,
                  int* found) {
  enter(handle);
  given(found) = 0;
  require(preference && results && wanted > 0);
  const Gemm gemm = describeGemm(matmul, a, b, c, d);
  if (implementationOf(gemm.arithmetic) & ~preference->implementations) refuse("this CUBLASLT_MATMUL_PREF_IMPL_MASK");
  size_t bytes = workspaceFor(gemm);
  if (bytes > preference->workspaceBytes || !(preference->reductionSchemes & CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)) {
    bytes = 0;
  }
  const uint32_t scheme = bytes ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_NONE;
  results[0] = {.algo = opaque({scheme}), .workspaceSize = bytes, .wavesCount = 1};
  for (int i = 1; i < wanted; ++i) results[i].state = CUBLAS_STATUS_NOT_SUPPORTED;
  *found = 1;
}

void getIds(cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType scale, cudaDataType a, cudaDataType b,
            cudaDataType c, cudaDataType d, int wanted, int* ids, int* found) {
  enter(handle);
  given(found) = 0;
  require(ids && wanted > 0);
  arithmeticFor({compute, scale, a, b, c, d});
  ids[0] = kAlgorithmId;
  *found = 1;
}

void initializeAlgorithm(cublasLtHandle_t handle, cublasComputeType_t compute, cudaDataType scale, cudaDataType a,
                         cudaDataType b, cudaDataType c, cudaDataType d, int id, cublasLtMatmulAlgo_t* algorithm) {
  enter(handle);
  require(algorithm && id == kAlgorithmId);
  arithmeticFor({compute, scale, a, b, c, d});
  *algorithm = opaque({});
}

void checkAlgorithm(cublasLtHandle_t handle, const Matmul* matmul, const Layout* a, const Layout* b, const Layout* c,
                    const Layout* d, const Algorithm* algorithm, cublasLtMatmulHeuristicResult_t* result) {
  enter(handle);
  require(algorithm && result);
  Gemm gemm = describeGemm(matmul, a, b, c, d);
  gemm.maySplit = algorithm->reductionScheme != CUBLASLT_REDUCTION_SCHEME_NONE;
  result->workspaceSize = workspaceFor(gemm);
  result->state = CUBLAS_STATUS_SUCCESS;
  result->wavesCount = 1;
}

}  // namespace

FERRY_CALL(cublasLtMatmulAlgoGetHeuristic, getHeuristic)
FERRY_CALL(cublasLtMatmulAlgoGetIds, getIds)
FERRY_CALL(cublasLtMatmulAlgoInit, initializeAlgorithm)
FERRY_CALL(cublasLtMatmulAlgoCheck, checkAlgorithm)

}  // namespace ferry::cublas::lt
