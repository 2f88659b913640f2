#include "libraries/cublas/storage.h"

#include "libraries/cublas/handle.h"

namespace ferry::cublas {
namespace {

Size checkedOrder(Size order) {
  require(order >= 0);
  return order;
}

template <Type type>
void tpttr(cublasHandle_t handle, cublasFillMode_t fill, Size n, Address packed, Address a, Size lead) {
  runPacking(use(handle), type, Operation::Unpack, packed, {matrixOf(a, lead, n, n), triangleOf(fill)}, n);
}

template <Type type>
void trttp(cublasHandle_t handle, cublasFillMode_t fill, Size n, Address a, Size lead, Address packed) {
  runPacking(use(handle), type, Operation::Pack, packed, {matrixOf(a, lead, n, n), triangleOf(fill)}, n);
}

}  // namespace

Stored Stored::after(cublasOperation_t operation) const {
  require(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C);
  if (operation == CUBLAS_OP_N) return *this;
  return {operation == CUBLAS_OP_C ? adjoint(matrix) : transposed(matrix), structure.transposed()};
}

// A step along a row is one column on, and one row up.
Stored bandOf(Address base, Size lead, Size rows, Size columns, Structure band) {
  require(rows >= 0 && columns >= 0 && band.below >= 0 && band.above >= 0 && lead - band.below > band.above);
  return {{.base = base, .offset = band.above, .rowStride = 1, .columnStride = lead - 1}, band};
}

Unpacked::Unpacked(const Queue& queue, Type type, Address packed, Size order, Structure triangle)
    : queue_(queue),
      type_(type),
      packed_(packed),
      order_(checkedOrder(order)),
      triangle_(triangle),
      dense_(queue, type, order, order) {
  runPacking(queue_, type_, Operation::Unpack, packed_, stored(), order_);
}

void Unpacked::repack() const { runPacking(queue_, type_, Operation::Pack, packed_, stored(), order_); }

void runPacking(const Queue& queue, Type type, Operation direction, Address packed, const Stored& dense, Size order) {
  runMap(queue, type,
         {.b = vectorOf(packed, 1, 0),
          .c = dense.matrix,
          .m = order,
          .n = order,
          .operation = direction,
          .cStructure = dense.structure});
}

FERRY_UNSIZED_ROUTINE(tpttr, tpttr)
FERRY_UNSIZED_ROUTINE(trttp, trttp)

}  // namespace ferry::cublas
