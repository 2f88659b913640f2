// Products and solves with a triangle. Transposing the views puts every triangle on the left.
#include <utility>

#include "libraries/cublas/handle.h"
#include "libraries/cublas/storage.h"
#include "libraries/cublas/xt_routines.h"

namespace ferry::cublas {
namespace {

// op(A) X or X op(A), as A X.
struct LeftForm {
  LeftForm(cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal, Size m,
           Size n, Address address, Size lead)
      : isTurned(side == CUBLAS_SIDE_RIGHT), order(isTurned ? n : m), columns(isTurned ? m : n) {
    require(side == CUBLAS_SIDE_LEFT || isTurned);
    a = Stored{matrixOf(address, lead, order, order), triangleOf(fill, diagonal)}.after(operation).after(turning());
  }

  cublasOperation_t turning() const { return isTurned ? CUBLAS_OP_T : CUBLAS_OP_N; }
  Matrix other(Address address, Size lead) const { return matrixOf(address, lead, order, columns, turning()); }

  bool isTurned;
  Size order, columns;
  Stored a;
};

void solveMany(const Handle& blas, Type type, const LeftForm& form, const void* factor, Address b, Size bLead,
               Batch batch) {
  const Scalar alpha = scalarOf(blas, factor, type);
  Operands system{.a = form.a.matrix, .c = form.other(b, bLead)};
  batch.applyTo(system);
  const Operands scaling{
      .a = system.c, .c = system.c, .alpha = alpha, .m = form.order, .n = form.columns, .operation = Operation::Sum};
  if (!alpha.address && !isKnownToBe(alpha, 1, type)) runMap(blas, type, scaling, batch.count);
  if (!isKnownToBe(alpha, 0, type))
    Algebra{blas, type, batch.count}.solveTriangular(system.a, form.a.structure, form.order, system.c, form.columns);
  // A factor on the device comes last, so that a zero also clears whatever an unset A has made of X.
  if (alpha.address) runMap(blas, type, scaling, batch.count);
}

template <Type type>
void trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
          cublasDiagType_t diagonal, Size m, Size n, const void* alpha, Address a, Size aLead, Address b, Size bLead) {
  solveMany(use(handle), type, {side, fill, operation, diagonal, m, n, a, aLead}, alpha, b, bLead, {});
}

template <Type type>
void trsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
                 cublasDiagType_t diagonal, Size m, Size n, const void* alpha, Address a, Size aLead, Address b,
                 Size bLead, Size count) {
  solveMany(use(handle), type, {side, fill, operation, diagonal, m, n, a, aLead}, alpha, b, bLead,
            {.count = count, .isIndirect = true});
}

// C may be B.
template <Type type>
void trmm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t operation,
          cublasDiagType_t diagonal, Size m, Size n, const void* factor, Address a, Size aLead, Address b, Size bLead,
          Address c, Size cLead) {
  Handle& blas = use(handle);
  const LeftForm form(side, fill, operation, diagonal, m, n, a, aLead);
  Operands product{{}, form.other(b, bLead), form.other(c, cLead), scalarOf(blas, factor, type),
                   {}, form.order,           form.columns,         form.order};
  const Temporary full(blas, type, form.order, form.order), saved(blas, type, form.order, b == c ? form.columns : 0);
  const Algebra algebra{blas, type};
  if (!isKnownToBe(product.alpha, 0, type))
    algebra.copy(form.order, form.order, form.a.matrix, full.matrix, form.a.structure);
  if (b == c) algebra.copy(form.order, form.columns, std::exchange(product.b, saved.matrix), saved.matrix);
  product.a = full.matrix;
  runProduct(blas, type, type, product);
}

// What a routine does with a triangle and a vector, in place.
using Action = void(const Algebra&, const Stored&, Size order, const Matrix& x);

void solve(const Algebra& algebra, const Stored& a, Size order, const Matrix& x) {
  algebra.solveTriangular(a.matrix, a.structure, order, x, 1);
}

void multiply(const Algebra& algebra, const Stored& a, Size order, const Matrix& x) {
  const auto& [queue, type, batches] = algebra;
  const Temporary saved(queue, type, order, 1);
  algebra.copy(order, 1, x, saved.matrix);
  runProduct(queue, type, type,
             {.a = a.matrix,
              .b = saved.matrix,
              .c = x,
              .alpha = scalarOf(1, type),
              .m = order,
              .n = 1,
              .k = order,
              .aStructure = a.structure});
}

template <Type type, Action action>
void withDense(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal,
               Size n, Address a, Size lead, Address x, Size step) {
  action({use(handle), type}, Stored{matrixOf(a, lead, n, n), triangleOf(fill, diagonal)}.after(operation), n,
         steppingVectorOf(x, step, n));
}

template <Type type, Action action>
void withBand(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal,
              Size n, Size width, Address a, Size lead, Address x, Size step) {
  action({use(handle), type}, bandOf(a, lead, n, n, triangleOf(fill, diagonal, width)).after(operation), n,
         steppingVectorOf(x, step, n));
}

template <Type type, Action action>
void withPacked(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal,
                Size n, Address a, Address x, Size step) {
  const Unpacked unpacked(use(handle), type, a, n, triangleOf(fill, diagonal));
  action({*handle, type}, unpacked.stored().after(operation), n, steppingVectorOf(x, step, n));
}

}  // namespace

FERRY_ROUTINE(trsm_v2, trsm)
FERRY_ROUTINE(trsmBatched, trsmBatched)
FERRY_ROUTINE(trmm_v2, trmm)
FERRY_ROUTINE(trsv_v2, withDense, solve)
FERRY_ROUTINE(tbsv_v2, withBand, solve)
FERRY_ROUTINE(tpsv_v2, withPacked, solve)
FERRY_ROUTINE(trmv_v2, withDense, multiply)
FERRY_ROUTINE(tbmv_v2, withBand, multiply)
FERRY_ROUTINE(tpmv_v2, withPacked, multiply)

FERRY_XT_ROUTINE(trsm, trsm, trsm)
FERRY_XT_ROUTINE(trmm, trmm, trmm)

}  // namespace ferry::cublas
