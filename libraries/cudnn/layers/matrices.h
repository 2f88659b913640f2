// Matrices in row-major order, and their products, which are cuBLAS's.
#pragma once

#include "libraries/cudnn/layers/launch.h"

namespace ferry::cudnn::layers {

// An address of zero stands for one that is absent, as do its parts.
struct Matrix {
  Address address = 0;
  Type type = CUDNN_DATA_FLOAT;
  Size rows = 0, columns = 0, rowStride = columns;
  bool isTransposed = false;  // The other fields describe what is stored.

  explicit operator bool() const { return address != 0; }
  Matrix rowsFrom(Size first, Size count) const;
  Matrix columnsFrom(Size first, Size count) const;
  Matrix transposed() const;
  Tensor tensor() const { return {type, 2, {rows, columns}, {rowStride, 1}}; }
};

Matrix takeMatrix(Arena& arena, Type type, Size rows, Size columns);

// Room for the partial sums of any product. Without it, a deep product would allocate from the stream's pool.
class ProductScratch {
 public:
  explicit ProductScratch(Arena& arena);

  // For the products of the handle's present call, if the caller's workspace holds it.
  void lend(const Handle& handle, bool isPresent) const;

 private:
  size_t bytes_;
  Address address_;
};

enum class Write : bool { Set, Add };

// c = a b, or c += a b. Its type is that of the others, or their wide one.
void multiply(const Handle& handle, const Matrix& a, const Matrix& b, const Matrix& c, Write write = Write::Set);

// The sum of the rows.
void sumRows(const Handle& handle, const Matrix& in, const Matrix& out, Write write);

// Of one with no gaps.
void clear(const Handle& handle, const Matrix& matrix);

}  // namespace ferry::cudnn::layers
