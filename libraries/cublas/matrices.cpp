// The routines on a matrix that are a product or a map in disguise: GEMV, GER, GEAM and DGMM.
#include "libraries/cublas/dense/launch.h"
#include "libraries/cublas/handle.h"

namespace ferry::cublas {
namespace {

void multiplyVector(cublasHandle_t handle, Type input, Type output, cublasOperation_t operation, Size m, Size n,
                    const void* alpha, Address a, Size lead, Address x, Size xStep, const void* beta, Address y,
                    Size yStep, Batch batch) {
  Handle& blas = use(handle);
  Type scalars = infoOf(output).wide;
  if (operation != CUBLAS_OP_N) std::swap(m, n);
  Operands operands{.a = matrixOf(a, lead, m, n, operation),
                    .b = steppingVectorOf(x, xStep, n),
                    .c = steppingVectorOf(y, yStep, m),
                    .alpha = scalarOf(blas, alpha, scalars),
                    .beta = scalarOf(blas, beta, scalars),
                    .m = m,
                    .n = 1,
                    .k = n};
  batch.applyTo(operands);
  // Unlike GEMM, this leaves y unscaled if the matrix is empty.
  if (n > 0) runProduct(blas, input, output, operands, batch.count);
}

template <Type type>
void gemv(cublasHandle_t handle, cublasOperation_t operation, Size m, Size n, const void* alpha, Address a, Size lead,
          Address x, Size xStep, const void* beta, Address y, Size yStep) {
  multiplyVector(handle, type, type, operation, m, n, alpha, a, lead, x, xStep, beta, y, yStep, {});
}

template <Type input, Type output = input>
void gemvBatched(cublasHandle_t handle, cublasOperation_t operation, Size m, Size n, const void* alpha, Address a,
                 Size lead, Address x, Size xStep, const void* beta, Address y, Size yStep, Size count) {
  multiplyVector(handle, input, output, operation, m, n, alpha, a, lead, x, xStep, beta, y, yStep,
                 {.count = count, .isIndirect = true});
}

template <Type input, Type output = input>
void gemvStrided(cublasHandle_t handle, cublasOperation_t operation, Size m, Size n, const void* alpha, Address a,
                 Size lead, Stride aStride, Address x, Size xStep, Stride xStride, const void* beta, Address y,
                 Size yStep, Stride yStride, Size count) {
  multiplyVector(handle, input, output, operation, m, n, alpha, a, lead, x, xStep, beta, y, yStep,
                 {count, aStride, xStride, yStride});
}

template <Type type, bool isConjugated = false>
void ger(cublasHandle_t handle, Size m, Size n, const void* alpha, Address x, Size xStep, Address y, Size yStep,
         Address a, Size lead) {
  Handle& blas = use(handle);
  Matrix row = transposed(steppingVectorOf(y, yStep, n));
  row.isConjugated = isConjugated;
  runProduct(blas, type, type,
             {steppingVectorOf(x, xStep, m), row, matrixOf(a, lead, m, n), scalarOf(blas, alpha, type),
              scalarOf(1, type), m, n, 1});
}

template <Type type>
void geam(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
          const void* alpha, Address a, Size aLead, const void* beta, Address b, Size bLead, Address c, Size cLead) {
  Handle& blas = use(handle);
  // In place, an element may depend on itself alone.
  require(a != c || (aOperation == CUBLAS_OP_N && aLead == cLead));
  require(b != c || (bOperation == CUBLAS_OP_N && bLead == cLead));
  runMap(blas, type,
         {.a = matrixOf(a, aLead, m, n, aOperation),
          .b = matrixOf(b, bLead, m, n, bOperation),
          .c = matrixOf(c, cLead, m, n),
          .alpha = scalarOf(blas, alpha, type),
          .beta = scalarOf(blas, beta, type),
          .m = m,
          .n = n,
          .operation = Operation::Sum});
}

template <Type type>
void dgmm(cublasHandle_t handle, cublasSideMode_t side, Size m, Size n, Address a, Size aLead, Address x, Size step,
          Address c, Size cLead) {
  Handle& blas = use(handle);
  require(side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT);
  // A vector's other stride is zero, so it repeats across the matrix.
  Matrix factors = side == CUBLAS_SIDE_LEFT ? vectorOf(x, step, m) : transposed(vectorOf(x, step, n));
  runMap(blas, type,
         {.a = matrixOf(a, aLead, m, n),
          .b = factors,
          .c = matrixOf(c, cLead, m, n),
          .m = m,
          .n = n,
          .operation = Operation::Multiply});
}

}  // namespace

FERRY_ROUTINE(gemv_v2, gemv)
FERRY_ROUTINE(gemvBatched, gemvBatched)
FERRY_ROUTINE(gemvStridedBatched, gemvStrided)

// The letters give the types of the input, the scalars and the output. H is f16, and T is bf16.
#define FERRY_MIXED_GEMV(letters, ...)                                     \
  FERRY_SIZED_CALL(cublas##letters##gemvBatched, gemvBatched<__VA_ARGS__>) \
  FERRY_SIZED_CALL(cublas##letters##gemvStridedBatched, gemvStrided<__VA_ARGS__>)
FERRY_MIXED_GEMV(HSH, CUDA_R_16F)
FERRY_MIXED_GEMV(HSS, CUDA_R_16F, CUDA_R_32F)
FERRY_MIXED_GEMV(TST, CUDA_R_16BF)
FERRY_MIXED_GEMV(TSS, CUDA_R_16BF, CUDA_R_32F)

FERRY_REAL_ROUTINE(ger_v2, ger)
FERRY_COMPLEX_ROUTINE(geru_v2, ger)
FERRY_COMPLEX_ROUTINE(gerc_v2, ger, true)
FERRY_ROUTINE(geam, geam)
FERRY_ROUTINE(dgmm, dgmm)

}  // namespace ferry::cublas
