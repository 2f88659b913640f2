// How a routine runs on the host, in stream order. The call waits for its stream, and so cannot be captured.
#pragma once

#include <vector>

#include "libraries/cusolver/entry.h"
#include "libraries/cusolver/lapack/lapack.h"

namespace ferry::cusolver {

// The first call loads it.
const Lapack& lapackFor(Type type);

char letterOf(Fill fill);

// LAPACK counts a workspace in 32 bits, and does not notice an overflow. This refuses one of so many such matrices.
void requireCountable(Size rows, Size columns, int matrices);

// A matrix with no gaps, whose sides LAPACK can count.
class HostMatrix {
 public:
  HostMatrix(Type type, Size rows, Size columns);
  // Of a matrix in column-major order.
  HostMatrix(const Queue& queue, Type type, Size rows, Size columns, const Matrix& source);

  void* data() { return bytes_.empty() ? nullptr : bytes_.data(); }
  template <class T>
  T* as() {
    return static_cast<T*>(data());
  }
  // Of real numbers.
  double valueAt(Size index) const;

  // Keeps only this part.
  void crop(Size firstRow, Size rowCount, Size firstColumn, Size columnCount);
  void send(const Queue& queue, const Matrix& target) const;
  // The target, in any layout, gets the adjoint.
  void sendAdjoint(const Queue& queue, const Matrix& target) const;

  int rows, columns;

 private:
  Type type_;
  std::vector<std::byte> bytes_;
};

// One matrix of a batch that lies at a stride.
Matrix memberOf(Matrix batch, Size index);

// Passes on what LAPACK said, for this member of a batch.
void sendInfo(const Queue& queue, int info, Address target, Size index = 0);

}  // namespace ferry::cusolver
