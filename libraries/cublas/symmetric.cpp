// Products with a symmetric, Hermitian or banded matrix, and updates of a symmetric or Hermitian one.
#include "libraries/cublas/handle.h"
#include "libraries/cublas/storage.h"
#include "libraries/cublas/xt_routines.h"

namespace ferry::cublas {
namespace {

constexpr Mirror kSymmetric = Mirror::Symmetric, kHermitian = Mirror::Hermitian;

// A is m by n.
void multiplyVector(const Handle& blas, Type type, Size m, Size n, const void* alpha, const Stored& a, Address x,
                    Size xStep, const void* beta, Address y, Size yStep) {
  Operands product{a.matrix,
                   steppingVectorOf(x, xStep, n),
                   steppingVectorOf(y, yStep, m),
                   scalarOf(blas, alpha, type),
                   scalarOf(blas, beta, type),
                   m,
                   1,
                   n};
  product.aStructure = a.structure;
  if (n > 0) runProduct(blas, type, type, product);
}

template <Type type>
void gbmv(cublasHandle_t handle, cublasOperation_t operation, Size m, Size n, Size below, Size above, const void* alpha,
          Address a, Size lead, Address x, Size xStep, const void* beta, Address y, Size yStep) {
  const Stored band = bandOf(a, lead, m, n, {below, above}).after(operation);
  if (operation != CUBLAS_OP_N) std::swap(m, n);
  multiplyVector(use(handle), type, m, n, alpha, band, x, xStep, beta, y, yStep);
}

template <Type type, Mirror mirror>
void symv(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address a, Size lead, Address x,
          Size xStep, const void* beta, Address y, Size yStep) {
  multiplyVector(use(handle), type, n, n, alpha, {matrixOf(a, lead, n, n), triangleOf(fill, mirror)}, x, xStep, beta, y,
                 yStep);
}

template <Type type, Mirror mirror>
void sbmv(cublasHandle_t handle, cublasFillMode_t fill, Size n, Size width, const void* alpha, Address a, Size lead,
          Address x, Size xStep, const void* beta, Address y, Size yStep) {
  multiplyVector(use(handle), type, n, n, alpha, bandOf(a, lead, n, n, triangleOf(fill, mirror, width)), x, xStep, beta,
                 y, yStep);
}

template <Type type, Mirror mirror>
void spmv(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address a, Address x, Size xStep,
          const void* beta, Address y, Size yStep) {
  const Unpacked unpacked(use(handle), type, a, n, triangleOf(fill, mirror));
  multiplyVector(*handle, type, n, n, alpha, unpacked.stored(), x, xStep, beta, y, yStep);
}

// Filling in the other triangle takes less time than the product, which then has the tuned kernels.
template <Type type, Mirror mirror>
void symm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n, const void* alpha,
          Address a, Size aLead, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  Handle& blas = use(handle);
  require(side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT);
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  const Stored stored{matrixOf(a, aLead, order, order), triangleOf(fill, mirror)};
  Operands product{{},
                   matrixOf(b, bLead, m, n),
                   matrixOf(c, cLead, m, n),
                   scalarOf(blas, alpha, type),
                   scalarOf(blas, beta, type),
                   m,
                   n,
                   order};
  const Temporary full(blas, type, order, order);
  if (!isKnownToBe(product.alpha, 0, type))
    Algebra{blas, type}.copy(order, order, stored.matrix, full.matrix, stored.structure);
  product.a = full.matrix;
  if (side == CUBLAS_SIDE_RIGHT) std::swap(product.a, product.b);
  runProduct(blas, type, type, product);
}

// Only cuBLASXt has this. A is packed, so its leading dimension means nothing.
template <Type type>
void spmm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n, const void* alpha,
          Address a, Size, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  const Unpacked unpacked(use(handle), type, a, order, triangleOf(fill));
  symm<type, kSymmetric>(handle, side, fill, m, n, alpha, unpacked.stored().matrix.base, std::max<Size>(order, 1), b,
                         bLead, beta, c, cLead);
}

// C = alpha A B' + beta C, in one triangle of C. B' is the transpose, or for a Hermitian C the adjoint.
struct Update {
  Stored c;
  Size order, depth;
  Matrix a, b;
  Scalar alpha, beta;

  void run(const Handle& blas, Type type) const {
    Operands product{
        a, c.structure.mirror == kHermitian ? adjoint(b) : transposed(b), c.matrix, alpha, beta, order, order, depth};
    product.cStructure = c.structure;
    runProduct(blas, type, type, product);
  }

  // Adds the mirror image of the product too.
  void runBothWays(const Handle& blas, Type type) const {
    run(blas, type);
    Update image{c, order, depth, b, a, alpha, scalarOf(1, type)};
    image.alpha.isConjugated = c.structure.mirror == kHermitian;
    image.run(blas, type);
  }
};

// A factor that keeps C Hermitian is real.
Type factorType(Type type, Mirror mirror) { return mirror == kHermitian ? infoOf(type).real : type; }

template <Type type, Mirror mirror>
Update updateOf(const Handle& blas, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k, Scalar alpha,
                Address a, Size aLead, Address b, Size bLead, const void* beta, Address c, Size cLead) {
  require(infoOf(type).real == type || operation != (mirror == kHermitian ? CUBLAS_OP_T : CUBLAS_OP_C));
  return {{matrixOf(c, cLead, n, n), triangleOf(fill, mirror)},
          n,
          k,
          matrixOf(a, aLead, n, k, operation),
          matrixOf(b, bLead, n, k, operation),
          alpha,
          scalarOf(blas, beta, factorType(type, mirror))};
}

template <Type type, Mirror mirror>
void syrk(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k, const void* alpha,
          Address a, Size aLead, const void* beta, Address c, Size cLead) {
  Handle& blas = use(handle);
  updateOf<type, mirror>(blas, fill, operation, n, k, scalarOf(blas, alpha, factorType(type, mirror)), a, aLead, a,
                         aLead, beta, c, cLead)
      .run(blas, type);
}

template <Type type, Mirror mirror, auto run>
void syrkOfTwo(cublasHandle_t handle, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k,
               const void* alpha, Address a, Size aLead, Address b, Size bLead, const void* beta, Address c,
               Size cLead) {
  Handle& blas = use(handle);
  (updateOf<type, mirror>(blas, fill, operation, n, k, scalarOf(blas, alpha, type), a, aLead, b, bLead, beta, c,
                          cLead).*
   run)(blas, type);
}

void addSquare(const Handle& blas, Type type, const Stored& a, Size n, const void* alpha, Address x, Size step) {
  const Matrix vector = steppingVectorOf(x, step, n);
  Update{a, n, 1, vector, vector, scalarOf(blas, alpha, factorType(type, a.structure.mirror)), scalarOf(1, type)}.run(
      blas, type);
}

void addPair(const Handle& blas, Type type, const Stored& a, Size n, const void* alpha, Address x, Size xStep,
             Address y, Size yStep) {
  Update{a,
         n,
         1,
         steppingVectorOf(x, xStep, n),
         steppingVectorOf(y, yStep, n),
         scalarOf(blas, alpha, type),
         scalarOf(1, type)}
      .runBothWays(blas, type);
}

template <Type type, Mirror mirror>
void syr(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address x, Size step, Address a,
         Size lead) {
  addSquare(use(handle), type, {matrixOf(a, lead, n, n), triangleOf(fill, mirror)}, n, alpha, x, step);
}

template <Type type, Mirror mirror>
void syr2(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address x, Size xStep, Address y,
          Size yStep, Address a, Size lead) {
  addPair(use(handle), type, {matrixOf(a, lead, n, n), triangleOf(fill, mirror)}, n, alpha, x, xStep, y, yStep);
}

template <Type type, Mirror mirror>
void spr(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address x, Size step, Address a) {
  const Unpacked unpacked(use(handle), type, a, n, triangleOf(fill, mirror));
  addSquare(*handle, type, unpacked.stored(), n, alpha, x, step);
  unpacked.repack();
}

template <Type type, Mirror mirror>
void spr2(cublasHandle_t handle, cublasFillMode_t fill, Size n, const void* alpha, Address x, Size xStep, Address y,
          Size yStep, Address a) {
  const Unpacked unpacked(use(handle), type, a, n, triangleOf(fill, mirror));
  addPair(*handle, type, unpacked.stored(), n, alpha, x, xStep, y, yStep);
  unpacked.repack();
}

}  // namespace

// A symmetric routine for these types, and its Hermitian twin.
#define FERRY_TWINS(types, symmetric, hermitian, function, ...)     \
  types(symmetric, function, kSymmetric __VA_OPT__(, ) __VA_ARGS__) \
      FERRY_COMPLEX_ROUTINE(hermitian, function, kHermitian __VA_OPT__(, ) __VA_ARGS__)

FERRY_ROUTINE(gbmv_v2, gbmv)
FERRY_TWINS(FERRY_ROUTINE, symv_v2, hemv_v2, symv)
FERRY_TWINS(FERRY_REAL_ROUTINE, sbmv_v2, hbmv_v2, sbmv)
FERRY_TWINS(FERRY_REAL_ROUTINE, spmv_v2, hpmv_v2, spmv)
FERRY_TWINS(FERRY_ROUTINE, symm_v2, hemm_v2, symm)
FERRY_TWINS(FERRY_ROUTINE, syrk_v2, herk_v2, syrk)
FERRY_TWINS(FERRY_ROUTINE, syrkx, herkx, syrkOfTwo, &Update::run)
FERRY_TWINS(FERRY_ROUTINE, syr2k_v2, her2k_v2, syrkOfTwo, &Update::runBothWays)
FERRY_TWINS(FERRY_ROUTINE, syr_v2, her_v2, syr)
FERRY_TWINS(FERRY_ROUTINE, syr2_v2, her2_v2, syr2)
FERRY_TWINS(FERRY_REAL_ROUTINE, spr_v2, hpr_v2, spr)
FERRY_TWINS(FERRY_REAL_ROUTINE, spr2_v2, hpr2_v2, spr2)

FERRY_XT_ROUTINE(symm, symm, symm, kSymmetric)
FERRY_XT_ROUTINE(spmm, spmm, spmm)
FERRY_XT_ROUTINE(syrk, syrk, syrk, kSymmetric)
FERRY_XT_ROUTINE(syrkx, syrkOfTwo, syrkOfTwo, kSymmetric, &Update::run)
FERRY_XT_ROUTINE(syr2k, syrkOfTwo, syrkOfTwo, kSymmetric, &Update::runBothWays)
FERRY_XT_COMPLEX_ROUTINE(hemm, symm, symm, kHermitian)
FERRY_XT_COMPLEX_ROUTINE(herk, herk, syrk, kHermitian)
FERRY_XT_COMPLEX_ROUTINE(herkx, syrkOfTwo, syrkOfTwo, kHermitian, &Update::run)
FERRY_XT_COMPLEX_ROUTINE(her2k, syrkOfTwo, syrkOfTwo, kHermitian, &Update::runBothWays)

}  // namespace ferry::cublas
