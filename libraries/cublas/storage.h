// The ways in which BLAS stores a triangle of a square matrix.
#pragma once

#include "libraries/cublas/dense/algebra.h"

namespace ferry::cublas {

struct Stored {
  Matrix matrix;
  Structure structure;

  Stored after(cublasOperation_t operation) const;
};

// Each column holds a column of the band, whose diagonals lie in rows.
Stored bandOf(Address base, Size lead, Size rows, Size columns, Structure band);

// A dense copy of a packed triangle, whose columns follow each other with no gaps.
class Unpacked {
 public:
  Unpacked(const Queue& queue, Type type, Address packed, Size order, Structure triangle);

  Stored stored() const { return {dense_.matrix, triangle_}; }
  void repack() const;

 private:
  const Queue& queue_;
  Type type_;
  Address packed_;
  Size order_;
  Structure triangle_;
  Temporary dense_;
};

void runPacking(const Queue& queue, Type type, Operation direction, Address packed, const Stored& dense, Size order);

}  // namespace ferry::cublas
