#include "libraries/cudnn/layers/matrices.h"

#include "libraries/common/products/schedule.h"
#include "libraries/cudnn/blas.h"
#include "support/numbers.h"

namespace ferry::cudnn::layers {
namespace {

constexpr size_t kBlasAlignment = 256;

cudaDataType blasType(Type type) {
  switch (type) {
    case CUDNN_DATA_HALF: return CUDA_R_16F;
    case CUDNN_DATA_BFLOAT16: return CUDA_R_16BF;
    case CUDNN_DATA_DOUBLE: return CUDA_R_64F;
    default: return CUDA_R_32F;
  }
}

Address elementAt(const Matrix& matrix, Size offset) {
  return matrix ? matrix.address + offset * bytesOf(matrix.type) : 0;
}

}  // namespace

Matrix Matrix::rowsFrom(Size first, Size count) const {
  return {elementAt(*this, first * rowStride), type, count, columns, rowStride};
}

Matrix Matrix::columnsFrom(Size first, Size count) const {
  return {elementAt(*this, first), type, rows, count, rowStride};
}

Matrix Matrix::transposed() const { return {address, type, rows, columns, rowStride, !isTransposed}; }

Matrix takeMatrix(Arena& arena, Type type, Size rows, Size columns) {
  return {arena.take(rows, columns, bytesOf(type)), type, rows, columns};
}

ProductScratch::ProductScratch(Arena& arena)
    : bytes_(libraries::Schedule::mostScratchBytes()),
      address_(alignUp(arena.take(1, 1, bytes_ + kBlasAlignment), kBlasAlignment)) {}

void ProductScratch::lend(const Handle& handle, bool isPresent) const {
  checkBlas(cublasSetWorkspace_v2(handle.blas, isPresent ? address_ : 0, bytes_));
}

// In cuBLAS's column-major order each is its own transpose, so the factors change places.
void multiply(const Handle& handle, const Matrix& a, const Matrix& b, const Matrix& c, Write write) {
  const Number alpha = 1, beta = write == Write::Add ? 1 : 0;
  const bool isDouble = c.type == CUDNN_DATA_DOUBLE;
  const auto scalar = [&](const Number& number) {
    return isDouble ? static_cast<const void*>(&number.f64) : &number.f32;
  };
  const auto operation = [](const Matrix& matrix) { return matrix.isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  checkBlas(cublasGemmEx_64(
      handle.blas, operation(b), operation(a), c.columns, c.rows, a.isTransposed ? a.rows : a.columns, scalar(alpha),
      b.address, blasType(b.type), b.rowStride, a.address, blasType(a.type), a.rowStride, scalar(beta), c.address,
      blasType(c.type), c.rowStride, isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void sumRows(const Handle& handle, const Matrix& in, const Matrix& out, Write write) {
  const Tensor inTensor = in.tensor(), outTensor = out.tensor();
  const Sum sum{reductionOf({&inTensor, &outTensor}, 1), in.address, out.address, {1, write == Write::Add ? 1 : 0}};
  launchGrid(handle, kernelName("sumColumns", in.type), gridOf(sum.reduction), &sum);
}

void clear(const Handle& handle, const Matrix& matrix) {
  check(cuMemsetD8Async(matrix.address, 0, matrix.rows * matrix.columns * bytesOf(matrix.type), handle.stream));
}

}  // namespace ferry::cudnn::layers
