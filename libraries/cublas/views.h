// BLAS's arguments as the kernels' Matrix and Scalar.
#pragma once

#include "libraries/cublas/handle.h"

namespace ferry::cublas {

using Type = cudaDataType;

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

Matrix partFrom(Matrix matrix, Size row, Size column);
Matrix upsideDown(Matrix matrix, Size rows);

// `pointer` is on the host or the device, as the handle's mode says.
Scalar scalarOf(const Handle& handle, const void* pointer, Type type);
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
