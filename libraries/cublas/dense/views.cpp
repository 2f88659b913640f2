#include "libraries/cublas/dense/views.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/format.h"

namespace ferry::cublas {
namespace {

constexpr TypeInfo kTypes[] = {
    {CUDA_R_16F, "f16", 2, CUDA_R_32F, CUDA_R_16F}, {CUDA_R_16BF, "bf16", 2, CUDA_R_32F, CUDA_R_16BF},
    {CUDA_R_32F, "f32", 4, CUDA_R_32F, CUDA_R_32F}, {CUDA_R_64F, "f64", 8, CUDA_R_64F, CUDA_R_64F},
    {CUDA_C_32F, "c32", 8, CUDA_C_32F, CUDA_R_32F}, {CUDA_C_64F, "c64", 16, CUDA_C_64F, CUDA_R_64F},
    {CUDA_R_8I, "i8", 1, CUDA_R_32I, CUDA_R_8I},    {CUDA_R_32I, "i32", 4, CUDA_R_32I, CUDA_R_32I},
};

}  // namespace

const TypeInfo& infoOf(Type type) {
  const TypeInfo* found = std::ranges::find(kTypes, type, &TypeInfo::type);
  if (found != std::end(kTypes)) return *found;
  refuse(format("cuBLAS on cudaDataType {}", static_cast<int>(type)));
}

Matrix matrixOf(Address base, Size lead, Size rows, Size columns, cublasOperation_t operation) {
  require(rows >= 0 && columns >= 0 && operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C);
  require(lead >= std::max<Size>(1, operation == CUBLAS_OP_N ? rows : columns));
  Matrix stored{.base = base, .rowStride = 1, .columnStride = lead, .isConjugated = operation == CUBLAS_OP_C};
  return operation == CUBLAS_OP_N ? stored : transposed(stored);
}

Matrix vectorOf(Address base, Size step, Size length) {
  return {.base = base, .offset = step < 0 ? (1 - length) * step : 0, .rowStride = step};
}

Matrix steppingVectorOf(Address base, Size step, Size length) {
  require(step != 0);
  return vectorOf(base, step, length);
}

Matrix givenMatrixOf(Address base, Size lead, Size rows, Size columns) {
  require(base || rows == 0 || columns == 0);
  return matrixOf(base, lead, rows, columns);
}

Matrix matricesOf(Address pointers, Size lead, Size rows, Size columns) {
  Matrix matrices = givenMatrixOf(pointers, lead, rows, columns);
  matrices.isIndirect = pointers;
  return matrices;
}

Matrix denseAt(Address base, Size rows, Size columns) {
  return {.base = base, .rowStride = 1, .columnStride = rows, .batchStride = rows * columns};
}

Structure triangleOf(cublasFillMode_t fill, Mirror mirror, Size width) {
  require((fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER) && width >= 0);
  const Structure lower{.below = width, .above = 0, .mirror = mirror};
  return fill == CUBLAS_FILL_MODE_LOWER ? lower : lower.transposed();
}

Structure triangleOf(cublasFillMode_t fill, cublasDiagType_t diagonal, Size width) {
  require(diagonal == CUBLAS_DIAG_NON_UNIT || diagonal == CUBLAS_DIAG_UNIT);
  Structure triangle = triangleOf(fill, Mirror::Zero, width);
  triangle.hasUnitDiagonal = diagonal == CUBLAS_DIAG_UNIT;
  return triangle;
}

Matrix partFrom(Matrix matrix, Size row, Size column) {
  matrix.offset += row * matrix.rowStride + column * matrix.columnStride;
  return matrix;
}

Matrix upsideDown(Matrix matrix, Size rows) {
  matrix = partFrom(matrix, rows - 1, 0);
  matrix.rowStride = -matrix.rowStride;
  return matrix;
}

Matrix reversed(Matrix square, Size order) {
  return transposed(upsideDown(transposed(upsideDown(square, order)), order));
}

Scalar scalarOf(const Queue& queue, const void* pointer, Type type) {
  require(pointer);
  Scalar scalar{.isHalf = type == CUDA_R_16F, .isReal = infoOf(type).real == type};
  if (queue.pointerMode == CUBLAS_POINTER_MODE_DEVICE) {
    scalar.address = reinterpret_cast<Address>(pointer);
  } else {
    std::memcpy(scalar.value, pointer, infoOf(type).bytes);
  }
  return scalar;
}

Scalar scalarOf(int value, Type type) {
  return infoOf(type).real == CUDA_R_64F ? scalarWith<double>(value) : scalarWith(static_cast<float>(value));
}

bool isKnownToBe(const Scalar& scalar, int value, Type type) {
  return !scalar.address && std::ranges::equal(scalar.value, scalarOf(value, type).value);
}

void Batch::applyTo(Operands& operands) const {
  require(count >= 0);
  for (auto [matrix, stride] : {std::pair(&operands.a, aStride), {&operands.b, bStride}, {&operands.c, cStride}}) {
    matrix->batchStride = stride;
    matrix->isIndirect = isIndirect && matrix->base;
  }
}

}  // namespace ferry::cublas
