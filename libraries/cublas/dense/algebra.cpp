#include "libraries/cublas/dense/algebra.h"

#include <algorithm>

namespace ferry::cublas {
namespace {

constexpr Structure kLower{.above = 0}, kUpper{.below = 0}, kUnitLower{.above = 0, .hasUnitDiagonal = true};

// A panel updates only the rest of its *strip*. A strip updates all that follows, in one deeper product.
constexpr Size kStripWidth = 8 * kPanelWidth;

Size widthFrom(Size first, Size end) { return std::min<Size>(kPanelWidth, end - first); }

// A = U* U makes the transpose of A equal to L L*, where L is the transpose of U. So only lower triangles are factored.
Matrix asLower(const Matrix& a, cublasFillMode_t fill) { return triangleOf(fill).above ? transposed(a) : a; }

}  // namespace

void Algebra::copy(Size rows, Size columns, const Matrix& from, const Matrix& to, Structure fromStructure,
                   Structure toStructure) const {
  runMap(queue, type,
         {.a = from,
          .c = to,
          .m = rows,
          .n = columns,
          .operation = Operation::Expand,
          .aStructure = fromStructure,
          .cStructure = toStructure},
         batches);
}

void Algebra::multiply(int alpha, const Matrix& a, const Matrix& b, int beta, const Matrix& c, Size m, Size n, Size k,
                       Structure cStructure) const {
  runProduct(queue, type, type,
             {.a = a,
              .b = b,
              .c = c,
              .alpha = scalarOf(alpha, type),
              .beta = scalarOf(beta, type),
              .m = m,
              .n = n,
              .k = k,
              .cStructure = cStructure},
             batches);
}

void Algebra::clearInfo(Address info) const {
  if (info && batches) check(cuMemsetD32Async(info, 0, batches, queue.stream));
}

// A small triangle on the diagonal, then a product that takes it out of the rows below.
void Algebra::solveTriangular(Matrix a, Structure triangle, Size order, Matrix x, Size columns) const {
  if (triangle.above) a = reversed(a, order), x = upsideDown(x, order), triangle = triangle.transposed();
  for (Size first = 0; first < order; first += kTriangleSize) {
    const Size rows = widthFrom(first, order), next = first + rows;
    const Matrix solved = partFrom(x, first, 0);
    runSolve(queue, type,
             {.a = partFrom(a, first, first),
              .c = solved,
              .m = rows,
              .n = columns,
              .operation = Operation::Solve,
              .aStructure = triangle},
             batches);
    Operands update{partFrom(a, next, first),
                    solved,
                    partFrom(x, next, 0),
                    scalarOf(-1, type),
                    scalarOf(1, type),
                    std::min(order - next, triangle.below),
                    columns,
                    rows};
    if (triangle.below != Structure::kAll) update.aStructure.below = triangle.below - rows;
    runProduct(queue, type, type, update, batches);
  }
}

void Algebra::findZeroOnDiagonal(const Matrix& a, Size order, Address info) const {
  clearInfo(info);
  runKernel(queue, "singular", type, {.c = a, .m = order, .info = info}, 1, batches);
}

// Few shapes of block, since each may be compiled apart.
void Algebra::factorPanel(const char* family, const Operands& panel) const {
  constexpr uint32_t kFewThreads = 128;
  runKernel(queue, family, type, panel, 1, batches, panel.m <= 2 * kFewThreads ? kFewThreads : kMostPanelThreads);
}

void Algebra::factorCholesky(Matrix a, cublasFillMode_t fill, Size order, Address info) const {
  a = asLower(a, fill);
  clearInfo(info);
  // Takes the columns from `first` to `next` out of those from there to `end`.
  const auto update = [&](Size first, Size next, Size end) {
    const Matrix below = partFrom(a, next, first);
    multiply(-1, below, adjoint(below), 1, partFrom(a, next, next), order - next, end - next, next - first, kLower);
  };
  for (Size strip = 0; strip < order; strip += kStripWidth) {
    const Size end = std::min(strip + kStripWidth, order);
    for (Size first = strip; first < end; first += kPanelWidth) {
      const Size width = widthFrom(first, end), next = first + width;
      const Matrix corner = partFrom(a, first, first);
      runKernel(queue, "cholesky", type, {.c = corner, .m = width, .first = first, .info = info}, 1, batches);
      solveTriangular(conjugated(corner), kLower, width, transposed(partFrom(a, next, first)), order - next);
      update(first, next, end);
    }
    update(strip, end, order);
  }
}

void Algebra::solveCholesky(const Matrix& factor, cublasFillMode_t fill, Size order, const Matrix& x,
                            Size columns) const {
  const Matrix lower = triangleOf(fill).above ? adjoint(factor) : factor;
  solveTriangular(lower, kLower, order, x, columns);
  solveTriangular(adjoint(lower), kUpper, order, x, columns);
}

void Algebra::interchangeRows(const Matrix& x, Size rows, Size columns, const Pivots& pivots, Size first, Size count,
                              Operation direction) const {
  if (!pivots.vector.base) return;
  runKernel(queue, "permute", type,
            {.b = pivots.vector,
             .c = x,
             .m = rows,
             .n = columns,
             .k = count,
             .operation = direction,
             .indexBytes = pivots.bytes,
             .first = first},
            groupsOf(columns, kBlockThreads), batches);
}

void Algebra::factorLu(const Matrix& a, Size rows, Size columns, const Pivots& pivots, Address info) const {
  clearInfo(info);
  // Takes the columns from `first` to `next` out of those from there to `end`.
  const auto update = [&](Size first, Size next, Size end) {
    const Matrix right = partFrom(a, first, next);
    solveTriangular(partFrom(a, first, first), kUnitLower, next - first, right, end - next);
    multiply(-1, partFrom(a, next, first), right, 1, partFrom(a, next, next), rows - next, end - next, next - first);
  };
  for (Size strip = 0, diagonal = std::min(rows, columns); strip < diagonal; strip += kStripWidth) {
    const Size end = std::min(strip + kStripWidth, diagonal);
    for (Size first = strip; first < end; first += kPanelWidth) {
      const Size width = widthFrom(first, end);
      factorPanel("lu", {.b = pivots.vector,
                         .c = partFrom(a, first, first),
                         .m = rows - first,
                         .n = width,
                         .indexBytes = pivots.bytes,
                         .first = first,
                         .info = info});
      if (columns > width) interchangeRows(a, rows, columns, pivots, first, width, Operation::InterchangeBesidePanel);
      update(first, first + width, end);
    }
    update(strip, end, columns);
  }
}

void Algebra::solveLu(const Matrix& factors, Size order, const Pivots& pivots, cublasOperation_t operation,
                      const Matrix& x, Size columns) const {
  require(operation >= CUBLAS_OP_N && operation <= CUBLAS_OP_C);
  if (operation == CUBLAS_OP_N) {
    interchangeRows(x, order, columns, pivots, 0, order);
    solveTriangular(factors, kUnitLower, order, x, columns);
    solveTriangular(factors, kUpper, order, x, columns);
  } else {
    const Matrix turned = operation == CUBLAS_OP_C ? adjoint(factors) : transposed(factors);
    solveTriangular(turned, kLower, order, x, columns);
    solveTriangular(turned, kUnitLower.transposed(), order, x, columns);
    interchangeRows(x, order, columns, pivots, 0, order, Operation::InterchangeBack);
  }
}

void Algebra::factorQr(const Matrix& a, Size rows, Size columns, const Matrix& taus) const {
  for (Size first = 0, end = std::min(rows, columns); first < end; first += kPanelWidth) {
    const Size width = widthFrom(first, end), next = first + width;
    const Matrix panel = partFrom(a, first, first), panelTaus = partFrom(taus, first, 0);
    factorPanel("qr", {.b = panelTaus, .c = panel, .m = rows - first, .n = width});
    reflect(panel, panelTaus, width, true, partFrom(a, first, next), rows - first, columns - next);
  }
}

// A panel's reflections together subtract V Y from C (the UT transform). Y solves a triangular system: V* V has its
// strict part, the factors tau the reciprocals of its diagonal, and V* C its right-hand sides.
void Algebra::reflect(const Matrix& vectors, const Matrix& taus, Size count, bool isAdjoint, const Matrix& c, Size rows,
                      Size columns) const {
  if (count == 0 || columns == 0) return;
  const Size widest = widthFrom(0, count), panels = groupsOf(count, kPanelWidth);
  const Temporary v(queue, type, rows, widest, batches), gram(queue, type, widest, widest, batches);
  const Temporary y(queue, type, widest, columns, batches);
  for (Size step = 0; step < panels; ++step) {
    const Size first = kPanelWidth * (isAdjoint ? step : panels - 1 - step);
    const Size width = widthFrom(first, count), height = rows - first;
    const Matrix part = partFrom(c, first, 0), factors = partFrom(taus, first, 0);
    copy(height, width, partFrom(vectors, first, first), v.matrix, kUnitLower);
    multiply(1, adjoint(v.matrix), v.matrix, 0, gram.matrix, width, width, height);
    multiply(1, adjoint(v.matrix), part, 0, y.matrix, width, columns, height);
    runSolve(queue, type,
             {.a = isAdjoint ? gram.matrix : reversed(gram.matrix, width),
              .b = isAdjoint ? conjugated(factors) : upsideDown(factors, width),
              .c = isAdjoint ? y.matrix : upsideDown(y.matrix, width),
              .m = width,
              .n = columns,
              .operation = Operation::SolveWithFactors},
             batches);
    multiply(-1, v.matrix, y.matrix, 1, part, height, columns, width);
  }
}

void Algebra::solveLeastSquares(const Matrix& a, Size rows, Size columns, const Matrix& x, Size sides,
                                Address info) const {
  const Temporary taus(queue, type, columns, 1, batches);
  factorQr(a, rows, columns, taus.matrix);
  findZeroOnDiagonal(a, columns, info);
  reflect(a, taus.matrix, columns, true, x, rows, sides);
  solveTriangular(a, kUpper, columns, x, sides);
}

}  // namespace ferry::cublas
