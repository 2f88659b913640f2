// The calls of cuBLAS that cuDNN makes.
#pragma once

#include "libraries/cublas/types.h"
#include "libraries/cudnn/entry.h"

extern "C" {
cublasStatus_t cublasCreate_v2(cublasHandle_t*);
cublasStatus_t cublasDestroy_v2(cublasHandle_t);
cublasStatus_t cublasSetStream_v2(cublasHandle_t, CUstream);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, CUdeviceptr, size_t);
cublasStatus_t cublasGemmEx_64(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m, int64_t n, int64_t k,
                               const void* alpha, CUdeviceptr a, cudaDataType, int64_t aLead, CUdeviceptr b,
                               cudaDataType, int64_t bLead, const void* beta, CUdeviceptr c, cudaDataType,
                               int64_t cLead, cublasComputeType_t, cublasGemmAlgo_t);
}

namespace ferry::cudnn {

inline void checkBlas(cublasStatus_t status) {
  require(status == CUBLAS_STATUS_SUCCESS, CUDNN_STATUS_EXECUTION_FAILED_CUBLAS);
}

}  // namespace ferry::cudnn
