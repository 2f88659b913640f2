// cuBLASLt's descriptors. A caller may own their storage, and copy it, so they are plain and no larger than NVIDIA's.
#pragma once

#include "libraries/cublas/entry.h"
#include "libraries/cublaslt/types.h"

namespace ferry::cublas::lt {

struct Layout {
  cudaDataType type;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  uint64_t rows, columns;
  int64_t lead, batchStride = 0;
  int32_t batches = 1;
  cublasLtBatchMode_t batchMode = CUBLASLT_BATCH_MODE_STRIDED;
};

struct Matmul {
  cublasComputeType_t computeType;
  cudaDataType scaleType;
  cublasLtPointerMode_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t aOperation = CUBLAS_OP_N, bOperation = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  Address bias = 0;
  int64_t biasBatchStride = 0, alphaBatchStride = 0;
  int32_t biasType = -1;  // D's.
  // Hints.
  int32_t multiprocessorTarget = 0;
  int8_t allowsFastSums = 0;
  // Only epilogues that are refused have an auxiliary matrix.
  int32_t auxiliaryType = -1;
  Address auxiliary = 0;
  int64_t auxiliaryLead = 0, auxiliaryBatchStride = 0;
};

struct Preference {
  uint64_t workspaceBytes = 0, implementations = ~uint64_t{0};
  uint32_t reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  // The one algorithm takes any alignment.
  uint32_t searchMode = 0, aAlignment = 256, bAlignment = 256, cAlignment = 256, dAlignment = 256;
  float mostWaves = 0;
  // CUDA 11's hints.
  uint32_t mathModes = 1, gaussianModes = 1, pointerModes = 3, epilogues = CUBLASLT_EPILOGUE_DEFAULT;
  int32_t multiprocessorTarget = 0;
};

// There is one, which chooses its own tiles and splits. All but the reduction scheme are hints.
struct Algorithm {
  uint32_t reductionScheme = CUBLASLT_REDUCTION_SCHEME_NONE;
  uint32_t tile = 0, splits = 1, swizzling = 0, option = 0, stages = 0;
  uint16_t innerShape = 0, clusterShape = 0;
};

static_assert(sizeof(Layout) <= 64 && sizeof(Matmul) <= 184 && sizeof(Preference) <= 64);
static_assert(sizeof(Algorithm) <= sizeof(cublasLtMatmulAlgo_t));

}  // namespace ferry::cublas::lt
