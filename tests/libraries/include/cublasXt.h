// The cuBLASXt calls that the tests use, as its manual declares them.
#pragma once

#include <cublas_v2.h>

extern "C" {

cublasStatus_t cublasXtCreate(cublasXtHandle_t*);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t, int count, int* devices);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t, int);
cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t, int*);
cublasStatus_t cublasXtSgemm(cublasXtHandle_t, cublasOperation_t, cublasOperation_t, size_t m, size_t n, size_t k,
                             const float* alpha, const float* a, size_t lda, const float* b, size_t ldb,
                             const float* beta, float* c, size_t ldc);
cublasStatus_t cublasXtCsymm(cublasXtHandle_t, cublasSideMode_t, cublasFillMode_t, size_t m, size_t n,
                             const cuComplex* alpha, const cuComplex* a, size_t lda, const cuComplex* b, size_t ldb,
                             const cuComplex* beta, cuComplex* c, size_t ldc);
cublasStatus_t cublasXtCspmm(cublasXtHandle_t, cublasSideMode_t, cublasFillMode_t, size_t m, size_t n,
                             const cuComplex* alpha, const cuComplex* a, const cuComplex* b, size_t ldb,
                             const cuComplex* beta, cuComplex* c, size_t ldc);
cublasStatus_t cublasXtCherk(cublasXtHandle_t, cublasFillMode_t, cublasOperation_t, size_t n, size_t k,
                             const float* alpha, const cuComplex* a, size_t lda, const float* beta, cuComplex* c,
                             size_t ldc);
cublasStatus_t cublasXtCsyr2k(cublasXtHandle_t, cublasFillMode_t, cublasOperation_t, size_t n, size_t k,
                              const cuComplex* alpha, const cuComplex* a, size_t lda, const cuComplex* b, size_t ldb,
                              const cuComplex* beta, cuComplex* c, size_t ldc);
cublasStatus_t cublasXtStrmm(cublasXtHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                             size_t m, size_t n, const float* alpha, const float* a, size_t lda, const float* b,
                             size_t ldb, float* c, size_t ldc);
cublasStatus_t cublasXtStrsm(cublasXtHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                             size_t m, size_t n, const float* alpha, const float* a, size_t lda, float* b, size_t ldb);
}
