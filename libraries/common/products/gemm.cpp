#include "libraries/common/products/gemm.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/format.h"

namespace ferry::libraries {
namespace {

// The kernels take both operands as rows by depth. They write along D's rows, and a GEMV's D is one row.
Gemm oriented(Gemm gemm) {
  auto& [m, n, k, batches] = gemm.extents;
  Epilogue& out = gemm.epilogue;
  gemm.b = transposed(gemm.b);
  if (m != 1 && (n == 1 || std::abs(out.d.rowStride) < std::abs(out.d.columnStride))) {
    std::swap(gemm.a, gemm.b);
    std::swap(m, n);
    for (Matrix* matrix : std::initializer_list<Matrix*>{&out.d, &out.c, &out.alphas, &out.betas, &out.bias}) {
      *matrix = transposed(*matrix);
    }
  }
  if (m == 1) gemm.a.rowStride = 0;
  // BLAS does not read A and B if alpha is zero, and an empty product ignores alpha.
  if (k == 0 || (isKnownZero(out.alpha) && !out.alphas.base)) {
    k = 0;
    gemm.a = gemm.b = out.alphas = {};
    out.alpha = {};
  }
  if (isKnownZero(out.beta) && !out.betas.base) out.c = {};
  return gemm;
}

// As in the kernels' names.
char fetchingOf(const Matrix& matrix, Size rows, Size depth, Arithmetic arithmetic) {
  auto hasLines = [&](const Matrix& lines, Size count, Size length) {
    return isInRuns(lines, length, arithmetic.chunkLength(), arithmetic.inputBytes) && lines.rowStride >= 0 &&
           1.0 * (count - 1) * lines.rowStride + length <= UINT32_MAX;
  };
  if (hasLines(matrix, rows, depth)) return 'd';
  return arithmetic != kI8 && hasLines(transposed(matrix), depth, rows) ? 'r' : 'e';
}

struct Choice {
  std::string kernel;
  Schedule schedule;
};

// Zero, unless the matrices would leave most of a tile idle.
Size resultsInSmallBatches(const Extents& extents) {
  constexpr Size kMostResults = 256, kMostDepth = 256;
  const auto [m, n, k, batches] = extents;
  const double results = 1.0 * m * n;
  return batches > 1 && results <= kMostResults && k <= kMostDepth && results * batches <= INT32_MAX ? m * n * batches
                                                                                                     : 0;
}

Choice chooseGemv(const Gemm& gemm) {
  const auto& [arithmetic, extents, a, b, epilogue, maySplit] = gemm;
  const char fetching = fetchingOf(b, extents.n, extents.k, arithmetic);
  const bool isAlongRows = fetching == 'r' || (extents.n > 1 && std::abs(b.rowStride) < std::abs(b.columnStride));
  const bool isInChunks =
      isAlongRows ? fetching == 'r' : fetching == 'd' && fetchingOf(a, 1, extents.k, arithmetic) == 'd';
  const int columnsPerBlock = isAlongRows ? 32 * (isInChunks ? arithmetic.chunkLength() : 1) : kProductThreads / 32;
  return {format("gemv_{}_{}{}", arithmetic.input, isAlongRows ? "r" : "d", isInChunks ? "" : "e"),
          {arithmetic, extents, groupsOf(extents.n, columnsPerBlock), maySplit ? 8 : 0}};
}

Choice choose(const Gemm& gemm) {
  constexpr double kMostTinyWork = 1 << 18;  // Up to here one kernel serves every layout, which saves compiling.
  const auto& [arithmetic, extents, a, b, epilogue, maySplit] = gemm;
  const auto [m, n, k, batches] = extents;
  if (const Size results = resultsInSmallBatches(extents)) {
    return {format("gemm_{}_batched", arithmetic.input),
            {arithmetic, {m, n, k, 1}, groupsOf(results, kProductThreads), 0}};
  }
  if (m == 1 && arithmetic != kI8 && arithmetic != kF64) return chooseGemv(gemm);
  const std::string fetching{fetchingOf(a, m, k, arithmetic), fetchingOf(b, n, k, arithmetic)};
  const bool isInChunks =
      fetching.find('e') == std::string::npos && arithmetic != kF64 && 1.0 * m * n * k * batches > kMostTinyWork;
  const Schedule schedule = Schedule::inTiles(arithmetic, extents, isInChunks, maySplit);
  return {format("gemm_{}_{}", schedule.variant(), isInChunks ? fetching : "ee"), schedule};
}

}  // namespace

size_t gemmScratchBytes(const Gemm& gemm) { return choose(oriented(gemm)).schedule.scratchBytes(); }

void runGemm(const Gemm& given, const Workplace& workplace) {
  const Gemm gemm = oriented(given);
  const auto& [arithmetic, extents, a, b, epilogue, maySplit] = gemm;
  if (extents.m == 0 || extents.n == 0 || extents.batches == 0) return;
  require(epilogue.d.base && (extents.k == 0 || (a.base && b.base)));
  require(epilogue.c.base || (isKnownZero(epilogue.beta) && !epilogue.betas.base));
  const auto [kernel, schedule] = choose(gemm);
  Product product{
      .a = a, .b = b, .results = static_cast<unsigned>(resultsInSmallBatches(extents)), .epilogue = epilogue};
  schedule.run(productKernel(kernel), &product, product, workplace);
}

void runGemmInParts(const Gemm& gemm, const Workplace& workplace, Size longestSide) {
  const auto [m, n, k, batches] = gemm.extents;
  if (m == 0 || n == 0 || batches == 0) return;
  auto from = [](Matrix& matrix, Size row, Size column) {
    matrix.offset += row * matrix.rowStride + column * matrix.columnStride;
  };
  for (Size row = 0; row < m; row += longestSide) {
    for (Size column = 0; column < n; column += longestSide) {
      for (Size depth = 0; depth < std::max<Size>(k, 1); depth += longestSide) {
        Gemm part = gemm;
        Epilogue& out = part.epilogue;
        part.extents = {std::min(longestSide, m - row), std::min(longestSide, n - column),
                        std::min(longestSide, k - depth), batches};
        from(part.a, row, depth), from(part.b, depth, column), from(out.c, row, column), from(out.d, row, column);
        if (depth > 0) out.c = out.d, out.beta = gemm.arithmetic.factor(1);
        runGemm(part, workplace);
      }
    }
  }
}

}  // namespace ferry::libraries
