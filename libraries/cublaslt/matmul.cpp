#include "libraries/cublaslt/matmul.h"

#include <algorithm>
#include <cstring>

#include "support/format.h"

namespace ferry::cublas::lt {
namespace {

struct Operand {
  Matrix matrix;
  Size rows, columns;
};

Operand operandOf(const Layout& layout, cublasOperation_t operation = CUBLAS_OP_N) {
  if (layout.order >= CUBLASLT_ORDER_COL32) refuse(format("cublasLtOrder_t {}", static_cast<int>(layout.order)));
  const auto rows = static_cast<Size>(layout.rows), columns = static_cast<Size>(layout.columns);
  const bool isByColumns = layout.order == CUBLASLT_ORDER_COL;
  require(layout.order >= 0 && rows >= 0 && columns >= 0 && layout.lead >= (isByColumns ? rows : columns));
  require(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C);
  const bool isIndirect = layout.batchMode == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
  require(isIndirect || layout.batchMode == CUBLASLT_BATCH_MODE_STRIDED);
  const Matrix matrix{.rowStride = isByColumns ? 1 : layout.lead,
                      .columnStride = isByColumns ? layout.lead : 1,
                      .batchStride = isIndirect ? 0 : layout.batchStride,
                      .isIndirect = isIndirect};
  return operation == CUBLAS_OP_N ? Operand{matrix, rows, columns} : Operand{transposed(matrix), columns, rows};
}

Nonlinearity nonlinearityOf(cublasLtEpilogue_t epilogue) {
  switch (epilogue) {
    case CUBLASLT_EPILOGUE_DEFAULT:
    case CUBLASLT_EPILOGUE_BIAS: return Nonlinearity::None;
    case CUBLASLT_EPILOGUE_RELU:
    case CUBLASLT_EPILOGUE_RELU_BIAS: return Nonlinearity::Relu;
    case CUBLASLT_EPILOGUE_GELU:
    case CUBLASLT_EPILOGUE_GELU_BIAS: return Nonlinearity::Gelu;
  }
  refuse(format("cublasLtEpilogue_t {}", static_cast<int>(epilogue)));
}

void describeEpilogue(const Matmul& matmul, const Types& types, Gemm& gemm) {
  Epilogue& out = gemm.epilogue;
  out.activation = nonlinearityOf(matmul.epilogue);
  out.isWide = types.d != types.a;
  if (gemm.arithmetic == kI8 && matmul.epilogue != CUBLASLT_EPILOGUE_DEFAULT) refuse("an epilogue on 32-bit integers");
  if (!(matmul.epilogue & CUBLASLT_EPILOGUE_BIAS)) return;
  const int type = matmul.biasType == -1 ? types.d : matmul.biasType;
  out.isBiasWide = type != types.a;
  if (out.isBiasWide && (type != CUDA_R_32F || gemm.arithmetic == kF64))
    refuse(format("a bias of cudaDataType {}", type));
  out.bias = {.base = matmul.bias, .rowStride = 1, .batchStride = matmul.biasBatchStride};
}

void setFactors(const Matmul& matmul, const void* alpha, const void* beta, Gemm& gemm) {
  const bool isHalf = matmul.scaleType == CUDA_R_16F;
  auto address = [](const void* pointer) {
    require(pointer);
    return reinterpret_cast<Address>(pointer);
  };
  auto onDevice = [&](const void* pointer) { return Scalar{.address = address(pointer), .isHalf = isHalf}; };
  auto onHost = [&](const void* pointer) {
    require(pointer);
    Scalar scalar{.isHalf = isHalf};
    std::memcpy(scalar.value, pointer, isHalf ? 2 : gemm.arithmetic.sumBytes);
    return scalar;
  };
  Epilogue& out = gemm.epilogue;
  switch (matmul.pointerMode) {
    case CUBLASLT_POINTER_MODE_HOST: out.alpha = onHost(alpha), out.beta = onHost(beta); return;
    case CUBLASLT_POINTER_MODE_DEVICE: out.alpha = onDevice(alpha), out.beta = onDevice(beta); return;
    case CUBLASLT_POINTER_MODE_DEVICE_VECTOR: out.betas = {.base = address(beta), .rowStride = 1}; break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO: break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST: out.beta = onHost(beta); break;
  }
  out.alphas = {.base = address(alpha), .rowStride = 1, .batchStride = matmul.alphaBatchStride};
}

// It never allocates: a product that has too little workspace is not split.
void runMatmul(cublasLtHandle_t handle, const Matmul* matmul, const void* alpha, Address a, const Layout* aLayout,
               Address b, const Layout* bLayout, const void* beta, Address c, const Layout* cLayout, Address d,
               const Layout* dLayout, const Algorithm* algorithm, Address workspace, size_t workspaceBytes,
               CUstream stream) {
  enter(handle);
  Gemm gemm = describeGemm(matmul, aLayout, bLayout, cLayout, dLayout);
  gemm.a.base = a, gemm.b.base = b, gemm.epilogue.c.base = c, gemm.epilogue.d.base = d;
  setFactors(*matmul, alpha, beta, gemm);
  require(matmul->bias || !(matmul->epilogue & CUBLASLT_EPILOGUE_BIAS));
  require((workspace || workspaceBytes == 0) && workspace % kChunkBytes == 0);
  gemm.maySplit = !algorithm || algorithm->reductionScheme != CUBLASLT_REDUCTION_SCHEME_NONE;
  if (gemmScratchBytes(gemm) > workspaceBytes) gemm.maySplit = false;
  runGemm(gemm, {stream, workspace, workspaceBytes});
}

}  // namespace

void enter(cublasLtHandle_t handle) {
  require(handle, Cause::NotInitialized);
  implicitContext();
}

Arithmetic arithmeticFor(const Types& types) {
  const auto [compute, scale, a, b, c, d] = types;
  const bool is16 = compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC;
  const bool is32 = compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
                    compute == CUBLAS_COMPUTE_32F_EMULATED_16BFX9 || allowsTf32(compute);
  const bool is64 = compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC ||
                    compute == CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT;
  const bool isInteger = compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32I_PEDANTIC;
  if (a == b && c == d) {
    if (is16 && a == CUDA_R_16F && d == a && (scale == a || scale == CUDA_R_32F)) return kF16;
    if (is32 && scale == CUDA_R_32F && (d == a || d == CUDA_R_32F)) {
      if (a == CUDA_R_16F) return kF16;
      if (a == CUDA_R_16BF) return kBf16;
      if (a == CUDA_R_32F) return allowsTf32(compute) ? fastestForF32() : kF32;
    }
    if (is64 && a == CUDA_R_64F && d == a && scale == a) return kF64;
    if (isInteger && a == CUDA_R_8I && d == CUDA_R_32I && scale == d) return kI8;
  }
  refuse(format("cuBLASLt's product of cudaDataTypes {} and {} to {} and {}, scaled in {}, with compute type {}", +a,
                +b, +c, +d, +scale, +compute));
}

Gemm describeGemm(const Matmul* matmul, const Layout* aLayout, const Layout* bLayout, const Layout* cLayout,
                  const Layout* dLayout) {
  if (!cLayout) cLayout = dLayout;
  require(matmul && aLayout && bLayout && dLayout);
  const Operand a = operandOf(*aLayout, matmul->aOperation), b = operandOf(*bLayout, matmul->bOperation);
  const Operand c = operandOf(*cLayout), d = operandOf(*dLayout);
  require(a.rows == d.rows && c.rows == d.rows && b.columns == d.columns && c.columns == d.columns);
  require(a.columns == b.rows && dLayout->batches >= 0);
  for (const Layout* layout : {aLayout, bLayout, cLayout}) require(layout->batches == dLayout->batches);
  require(matmul->pointerMode >= 0 && matmul->pointerMode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  if (matmul->pointerMode > CUBLASLT_POINTER_MODE_DEVICE && matmul->scaleType == CUDA_R_16F) {
    refuse("a vector of f16 factors");
  }
  const Types types{matmul->computeType, matmul->scaleType, aLayout->type, bLayout->type, cLayout->type, dLayout->type};
  Gemm gemm{arithmeticFor(types),
            {d.rows, d.columns, a.columns, dLayout->batches},
            a.matrix,
            b.matrix,
            {.d = {d.matrix}, .c = {c.matrix}}};
  requireIndexable(gemm.extents);
  describeEpilogue(*matmul, types, gemm);
  return gemm;
}

size_t workspaceFor(Gemm gemm) {
  gemm.epilogue.alpha = gemm.arithmetic.factor(1);
  const size_t ifAligned = gemmScratchBytes(gemm);
  gemm.a.offset = gemm.b.offset = 1;
  return std::max(ifAligned, gemmScratchBytes(gemm));
}

FERRY_CALL(cublasLtMatmul, runMatmul)

}  // namespace ferry::cublas::lt
