// BLAS's arguments as the kernels' Matrix and Scalar.
#pragma once

#include "libraries/common/calls.h"
#include "libraries/cublas/dense/operands.h"
#include "libraries/cublas/types.h"

namespace ferry::cublas {

using Type = cudaDataType;

// A batch's stride has 64 bits in every call. A Size has 32, except in the calls whose names end in _64.
using Stride = long long;

// Where kernels run. A handle of cuBLAS or of cuSOLVER is one.
struct Queue {
  CUstream stream = nullptr;
  CUdeviceptr workspace = 0;
  size_t workspaceBytes = 0;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
};

struct TypeInfo {
  Type type;
  const char* name;  // In the kernels' names.
  size_t bytes;
  Type wide;  // What it is computed in, unless a call says otherwise.
  Type real;
};

// Refuses a type that no kernel has.
const TypeInfo& infoOf(Type type);

// op(A), which is `rows` by `columns`, of a matrix in column-major order.
Matrix matrixOf(Address base, Size lead, Size rows, Size columns, cublasOperation_t operation = CUBLAS_OP_N);

// One column. With a negative step the first element lies last in memory.
Matrix vectorOf(Address base, Size step, Size length);

// Likewise, for the routines in which a step of zero is invalid.
Matrix steppingVectorOf(Address base, Size step, Size length);

// These two refuse a null pointer, unless the matrix is empty. The second takes an array of pointers, one for each
// batch.
Matrix givenMatrixOf(Address base, Size lead, Size rows, Size columns);
Matrix matricesOf(Address pointers, Size lead, Size rows, Size columns);

// One for each batch, with no gaps.
Matrix denseAt(Address base, Size rows, Size columns);

// `width` diagonals of a triangle, besides the main one.
Structure triangleOf(cublasFillMode_t fill, Mirror mirror = Mirror::Zero, Size width = Structure::kAll);
Structure triangleOf(cublasFillMode_t fill, cublasDiagType_t diagonal, Size width = Structure::kAll);

Matrix partFrom(Matrix matrix, Size row, Size column);
Matrix upsideDown(Matrix matrix, Size rows);
// Both its rows and its columns in reverse, which makes an upper triangle a lower one.
Matrix reversed(Matrix square, Size order);

// `pointer` is on the host or the device, as the queue's mode says.
Scalar scalarOf(const Queue& queue, const void* pointer, Type type);
Scalar scalarOf(int value, Type type);

// False for one that is on the device.
bool isKnownToBe(const Scalar& scalar, int value, Type type);

// How the matrices of a batch are found.
struct Batch {
  Size count = 1;
  Stride aStride = 0, bStride = 0, cStride = 0;
  bool isIndirect = false;  // Each matrix argument is then an array of pointers.

  void applyTo(Operands& operands) const;
};

}  // namespace ferry::cublas
