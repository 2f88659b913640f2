// Products of matrices, in all of their forms.
#include "libraries/cublas/dense/launch.h"
#include "libraries/cublas/handle.h"
#include "libraries/cublas/xt_routines.h"

namespace ferry::cublas {
namespace {

// The type of alpha and beta. Sums are kept in 32 bits at least.
Type scalarType(cublasComputeType_t computeType, Type output) {
  switch (computeType) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9: return output == CUDA_C_32F ? CUDA_C_32F : CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT: return output == CUDA_C_64F ? CUDA_C_64F : CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
  }
  // Callers in C still pass the type itself, as before CUDA 11.
  require(computeType >= 0 && computeType <= static_cast<int>(CUDA_R_32I), CUBLAS_STATUS_NOT_SUPPORTED);
  return static_cast<Type>(computeType);
}

// How a call computes. Those that name no compute type give only the type of their scalars.
struct Computation {
  Computation(Type scalars) : scalars(scalars) {}
  Computation(cublasComputeType_t type, Type output) : scalars(scalarType(type, output)), type(type) {}

  bool mayRoundInputs(cublasMath_t mode) const {
    const int math = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    if (type == CUBLAS_COMPUTE_32F_PEDANTIC || math == CUBLAS_PEDANTIC_MATH) return false;
    return allowsTf32(type) || math == CUBLAS_TF32_TENSOR_OP_MATH || math == CUBLAS_TENSOR_OP_MATH;
  }

  Type scalars;
  cublasComputeType_t type = CUBLAS_COMPUTE_32F;
};

struct Argument {
  Address address;
  Type type;
  Size lead;
};

void multiply(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n, Size k,
              const void* alpha, Argument a, Argument b, const void* beta, Argument c, Computation computation,
              Batch batch) {
  const Type scalars = computation.scalars;
  Handle& blas = use(handle);
  Operands operands{.a = matrixOf(a.address, a.lead, m, k, aOperation),
                    .b = matrixOf(b.address, b.lead, k, n, bOperation),
                    .c = matrixOf(c.address, c.lead, m, n),
                    .m = m,
                    .n = n,
                    .k = k};
  batch.applyTo(operands);
  require(c.address || m == 0 || n == 0 || batch.count == 0);
  bool areScalarsRight = scalars == infoOf(c.type).wide || (scalars == CUDA_R_16F && c.type == CUDA_R_16F);
  require(a.type == b.type && areScalarsRight, CUBLAS_STATUS_NOT_SUPPORTED);
  operands.alpha = scalarOf(blas, alpha, scalars);
  operands.beta = scalarOf(blas, beta, scalars);
  runProduct(blas, a.type, c.type, operands, batch.count, computation.mayRoundInputs(blas.mathMode));
}

// The Ex forms end with an algorithm, which is only a hint.
void gemmEx(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n, Size k,
            const void* alpha, Address a, Type aType, Size aLead, Address b, Type bType, Size bLead, const void* beta,
            Address c, Type cType, Size cLead, cublasComputeType_t computeType) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, aType, aLead}, {b, bType, bLead}, beta,
           {c, cType, cLead}, {computeType, cType}, {});
}

void gemmBatchedEx(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
                   Size k, const void* alpha, Address a, Type aType, Size aLead, Address b, Type bType, Size bLead,
                   const void* beta, Address c, Type cType, Size cLead, Size count, cublasComputeType_t computeType) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, aType, aLead}, {b, bType, bLead}, beta,
           {c, cType, cLead}, {computeType, cType}, {.count = count, .isIndirect = true});
}

void gemmStridedEx(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
                   Size k, const void* alpha, Address a, Type aType, Size aLead, Stride aStride, Address b, Type bType,
                   Size bLead, Stride bStride, const void* beta, Address c, Type cType, Size cLead, Stride cStride,
                   Size count, cublasComputeType_t computeType) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, aType, aLead}, {b, bType, bLead}, beta,
           {c, cType, cLead}, {computeType, cType}, {count, aStride, bStride, cStride});
}

template <Type scalars>
void gemmOfAnyStorage(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
                      Size k, const void* alpha, Address a, Type aType, Size aLead, Address b, Type bType, Size bLead,
                      const void* beta, Address c, Type cType, Size cLead) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, aType, aLead}, {b, bType, bLead}, beta,
           {c, cType, cLead}, scalars, {});
}

template <Type type>
void gemm(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n, Size k,
          const void* alpha, Address a, Size aLead, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, type, aLead}, {b, type, bLead}, beta, {c, type, cLead},
           type, {});
}

template <Type type>
void gemmBatched(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
                 Size k, const void* alpha, Address a, Size aLead, Address b, Size bLead, const void* beta, Address c,
                 Size cLead, Size count) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, type, aLead}, {b, type, bLead}, beta, {c, type, cLead},
           type, {.count = count, .isIndirect = true});
}

template <Type type>
void gemmStrided(cublasHandle_t handle, cublasOperation_t aOperation, cublasOperation_t bOperation, Size m, Size n,
                 Size k, const void* alpha, Address a, Size aLead, Stride aStride, Address b, Size bLead,
                 Stride bStride, const void* beta, Address c, Size cLead, Stride cStride, Size count) {
  multiply(handle, aOperation, bOperation, m, n, k, alpha, {a, type, aLead}, {b, type, bLead}, beta, {c, type, cLead},
           type, {count, aStride, bStride, cStride});
}

}  // namespace

FERRY_ROUTINE(gemm_v2, gemm)
FERRY_XT_ROUTINE(gemm, gemm, gemm)
FERRY_ROUTINE(gemmBatched, gemmBatched)
FERRY_ROUTINE(gemmStridedBatched, gemmStrided)
FERRY_COMPLEX_ROUTINE(gemm3m, gemm)
FERRY_SIZED_CALL(cublasCgemm3mBatched, gemmBatched<CUDA_C_32F>)
FERRY_SIZED_CALL(cublasCgemm3mStridedBatched, gemmStrided<CUDA_C_32F>)
FERRY_SIZED_CALL(cublasHgemm, gemm<CUDA_R_16F>)
FERRY_SIZED_CALL(cublasHgemmBatched, gemmBatched<CUDA_R_16F>)
FERRY_SIZED_CALL(cublasHgemmStridedBatched, gemmStrided<CUDA_R_16F>)

FERRY_SIZED_CALL(cublasSgemmEx, gemmOfAnyStorage<CUDA_R_32F>)
FERRY_SIZED_CALL(cublasCgemmEx, gemmOfAnyStorage<CUDA_C_32F>)
FERRY_SIZED_CALL(cublasCgemm3mEx, gemmOfAnyStorage<CUDA_C_32F>)
FERRY_SIZED_CALL(cublasGemmEx, gemmEx)
FERRY_SIZED_CALL(cublasGemmBatchedEx, gemmBatchedEx)
FERRY_SIZED_CALL(cublasGemmStridedBatchedEx, gemmStridedEx)

}  // namespace ferry::cublas
