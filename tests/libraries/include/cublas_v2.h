// The cuBLAS calls that the tests use, as its manual declares them. The toolchain has no header for cuBLAS.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <stdint.h>

#include "libraries/cublas/types.h"

#define cublasCreate cublasCreate_v2
#define cublasDestroy cublasDestroy_v2
#define cublasSetStream cublasSetStream_v2
#define cublasSgemm cublasSgemm_v2

extern "C" {

cublasStatus_t cublasCreate_v2(cublasHandle_t*);
cublasStatus_t cublasDestroy_v2(cublasHandle_t);
cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t);
cublasStatus_t cublasGetStream_v2(cublasHandle_t, cudaStream_t*);
cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t, cublasPointerMode_t);
cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void* workspace, size_t bytes);
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t);
cublasStatus_t cublasGetMathMode(cublasHandle_t, cublasMath_t*);
cublasStatus_t cublasGetProperty(libraryPropertyType, int*);
const char* cublasGetStatusName(cublasStatus_t);
cublasStatus_t cublasSetVector(int n, int elementBytes, const void* x, int incx, void* y, int incy);
cublasStatus_t cublasGetMatrix(int rows, int columns, int elementBytes, const void* a, int lda, void* b, int ldb);

#define FERRY_DECLARE_ROUTINES(X, x, T, Real, Norm)                                                                  \
  cublasStatus_t cublas##X##gemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,       \
                                    const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c,   \
                                    int ldc);                                                                        \
  cublasStatus_t cublas##X##gemv_v2(cublasHandle_t, cublasOperation_t, int m, int n, const T* alpha, const T* a,     \
                                    int lda, const T* v, int incx, const T* beta, T* y, int incy);                   \
  cublasStatus_t cublas##X##trsm_v2(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,           \
                                    cublasDiagType_t, int m, int n, const T* alpha, const T* a, int lda, T* b,       \
                                    int ldb);                                                                        \
  cublasStatus_t cublas##X##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, const T* alpha, \
                                 const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc);            \
  cublasStatus_t cublas##X##axpy_v2(cublasHandle_t, int n, const T* alpha, const T* v, int incx, T* y, int incy);    \
  cublasStatus_t cublas##Norm##nrm2_v2(cublasHandle_t, int n, const T* v, int incx, Real* result);                   \
  cublasStatus_t cublas##Norm##asum_v2(cublasHandle_t, int n, const T* v, int incx, Real* result);                   \
  cublasStatus_t cublasI##x##amax_v2(cublasHandle_t, int n, const T* v, int incx, int* result);
FERRY_DECLARE_ROUTINES(S, s, float, float, S)
FERRY_DECLARE_ROUTINES(D, d, double, double, D)
FERRY_DECLARE_ROUTINES(C, c, cuComplex, float, Sc)
FERRY_DECLARE_ROUTINES(Z, z, cuDoubleComplex, double, Dz)

cublasStatus_t cublasScopy_v2(cublasHandle_t, int n, const float* x, int incx, float* y, int incy);
cublasStatus_t cublasSswap_v2(cublasHandle_t, int n, float* x, int incx, float* y, int incy);
cublasStatus_t cublasSscal_v2(cublasHandle_t, int n, const float* alpha, float* x, int incx);
cublasStatus_t cublasCsscal_v2(cublasHandle_t, int n, const float* alpha, cuComplex* x, int incx);
cublasStatus_t cublasSrot_v2(cublasHandle_t, int n, float* x, int incx, float* y, int incy, const float* c,
                             const float* s);
cublasStatus_t cublasCsrot_v2(cublasHandle_t, int n, cuComplex* x, int incx, cuComplex* y, int incy, const float* c,
                              const float* s);
cublasStatus_t cublasCopyEx(cublasHandle_t, int n, const void* x, cudaDataType, int incx, void* y, cudaDataType,
                            int incy);
cublasStatus_t cublasIamaxEx(cublasHandle_t, int n, const void* x, cudaDataType, int incx, int* result);
cublasStatus_t cublasHSSgemvStridedBatched(cublasHandle_t, cublasOperation_t, int m, int n, const float* alpha,
                                           const struct __half* a, int lda, long long strideA, const struct __half* x,
                                           int incx, long long strideX, const float* beta, float* y, int incy,
                                           long long strideY, int count);
cublasStatus_t cublasIsamin_v2_64(cublasHandle_t, int64_t n, const float* x, int64_t incx, int64_t* result);
cublasStatus_t cublasDotcEx(cublasHandle_t, int n, const void* x, cudaDataType, int incx, const void* y, cudaDataType,
                            int incy, void* result, cudaDataType, cudaDataType computeType);
cublasStatus_t cublasSger_v2(cublasHandle_t, int m, int n, const float* alpha, const float* x, int incx, const float* y,
                             int incy, float* a, int lda);
cublasStatus_t cublasSdgmm(cublasHandle_t, cublasSideMode_t, int m, int n, const float* a, int lda, const float* x,
                           int incx, float* c, int ldc);
cublasStatus_t cublasStrsv_v2(cublasHandle_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t, int n,
                              const float* a, int lda, float* x, int incx);
cublasStatus_t cublasStrsmBatched(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                  cublasDiagType_t, int m, int n, const float* alpha, const float* const a[], int lda,
                                  float* const b[], int ldb, int count);
cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                                         const float* alpha, const float* a, int lda, long long strideA, const float* b,
                                         int ldb, long long strideB, const float* beta, float* c, int ldc,
                                         long long strideC, int count);
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType, int lda, const void* b, cudaDataType,
                            int ldb, const void* beta, void* c, cudaDataType, int ldc, cublasComputeType_t,
                            cublasGemmAlgo_t);
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                                   const void* alpha, const void* const a[], cudaDataType, int lda,
                                   const void* const b[], cudaDataType, int ldb, const void* beta, void* const c[],
                                   cudaDataType, int ldc, int count, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType, int lda, long long strideA,
                                          const void* b, cudaDataType, int ldb, long long strideB, const void* beta,
                                          void* c, cudaDataType, int ldc, long long strideC, int count,
                                          cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasSrotg_v2(cublasHandle_t, float* a, float* b, float* c, float* s);
}
