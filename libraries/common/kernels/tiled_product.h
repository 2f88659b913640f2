// The tiled product. `Math` says how a warp multiplies, and two fetchers where the operands come from.
#pragma once

#include "libraries/common/kernels/epilogue.h"
#include "libraries/common/kernels/matrix_units.h"
#include "libraries/common/kernels/multiply_adds.h"

#define FERRY_PRODUCT_KERNEL(name, Arguments, ...)                                                    \
  extern "C" __attribute__((global, launch_bounds(kProductThreads))) void name(Arguments arguments) { \
    __VA_ARGS__(arguments);                                                                           \
  }

namespace ferry::libraries {

// As the kernels' names have them. The plain ones are for devices with no matrix units.
using f16_small = MatrixUnits<f16, kSmallTile>;
using f16_large = MatrixUnits<f16, kLargeTile>;
using bf16_small = MatrixUnits<bf16, kSmallTile>;
using bf16_large = MatrixUnits<bf16, kLargeTile>;
using tf32_small = MatrixUnits<f32, kSmallTile>;
using tf32_large = MatrixUnits<f32, kLargeTile>;
using i8_small = MatrixUnits<i8, kSmallTile>;
using i8_large = MatrixUnits<i8, kLargeTile>;
using f16_plain = MultiplyAdds<f16, kSmallTile>;
using bf16_plain = MultiplyAdds<bf16, kSmallTile>;
using i8_plain = MultiplyAdds<i8, kSmallTile>;
using f32_small = MultiplyAdds<f32, kSmallTile>;
using f32_large = MultiplyAdds<f32, kShortLargeTile>;
using f64_small = MultiplyAdds<f64, kSmallTile>;

struct Corner {
  unsigned row, column;
};

// Blocks walk down bands of a few tiles, so that those that run together share their operands in the cache.
template <unsigned kTile>
FERRY_DEVICE Corner cornerOfTile(const Product& product) {
  constexpr unsigned kBand = 8;
  const unsigned down = (product.m + kTile - 1) / kTile, across = (product.n + kTile - 1) / kTile;
  const unsigned top = blockIdx.x / (kBand * across) * kBand, inBand = blockIdx.x - top * across;
  const unsigned height = __builtin_elementwise_min(kBand, down - top);
  return {(top + inBand % height) * kTile, inBand / height * kTile};
}

// Writes `kRows` rows of sums from shared memory. Neighbouring threads take neighbouring runs of a row.
template <int kLength, unsigned kRows, unsigned kColumns, unsigned kPitch, class T>
FERRY_DEVICE void writeRows(const Product& product, const Writer<T>& writer, const Wide<T>* sums, Corner corner) {
  constexpr unsigned kThreadsPerRow = kColumns / kLength;
  const unsigned column = threadIdx.x % kThreadsPerRow * kLength;
  if (corner.column + column >= product.n) return;
  constexpr unsigned kStep = kProductThreads / kThreadsPerRow;
  const unsigned first = threadIdx.x / kThreadsPerRow;
  auto sumsOf = [&](unsigned row) { return Run<Wide<T>, kLength>::from(sums + column + Size{row} * kPitch); };
  if (kLength > 1 && kColumns == kLargeTile.side && product.epilogue.isSimple) {
    const auto columns = writer.template simpleColumns<kLength>(corner.column + column);
#pragma unroll 4
    for (unsigned i = 0; i < kRows; i += kStep) {
      const unsigned row = corner.row + first + i;
      writer.writeSimply(row, columns, sumsOf(first + i), row < product.m);
    }
    return;
  }
#pragma unroll 1
  for (unsigned row = first; row < kRows && corner.row + row < product.m; row += kStep) {
    writer.write(corner.row + row, corner.column + column, sumsOf(row));
  }
}

template <class Math, class FetcherA, class FetcherB>
FERRY_DEVICE void multiplyTile(const Product& product, const FetcherA& a, const FetcherB& b) {
  using T = Math::Input;
  using Sum = Math::Sum;
  using A = Slice<T, Math::tile, FetcherA::along, Math::kSwizzle>;
  using B = Slice<T, Math::tile, FetcherB::along, Math::kSwizzle>;
  constexpr unsigned kSide = Math::kSide, kTile = Math::tile.side, kStages = Math::tile.stages, kDepth = A::kDepth;
  static_assert(kDepth >= 2 * Math::kStepDepth);
  extern FERRY_SHARED __attribute__((aligned(128))) char memory[];
  auto sliceA = [&](unsigned stage) { return A{reinterpret_cast<T*>(memory) + stage * 2 * A::kLength}; };
  auto sliceB = [&](unsigned stage) { return B{sliceA(stage).elements + A::kLength}; };

  const Share share(product);
  const Corner corner = cornerOfTile<kTile>(product);
  const Corner warp{threadIdx.x / 64 % 2 * kSide, threadIdx.x / 32 % 2 * kSide};

  // A software pipeline: while one slice is multiplied, those after it are on their way.
  constexpr unsigned kAhead = (kStages - 1) * kDepth;
  auto fetch = [&](unsigned stage, unsigned k) __attribute__((always_inline)) {
    a.fetch(sliceA(stage), corner.row, k, share.endK);
    b.fetch(sliceB(stage), corner.column, k, share.endK);
  };
#pragma unroll 1
  for (unsigned stage = 0; stage < kStages - 1; ++stage) {
    if (const unsigned k = share.firstK + stage * kDepth; k < share.endK) fetch(stage, k);
    commitCopies();
  }
  Math math;
  unsigned k = share.firstK, stage = 0, freeStage = kStages - 1;
#pragma unroll 1
  for (; k + kAhead < share.endK; k += kDepth) {
    awaitCopies<kStages - 2>();
    __syncthreads();
    if constexpr (!Math::kHidesCopies) fetch(freeStage, k + kAhead);
#pragma unroll Math::kUnrolledSteps
    for (unsigned step = 0; step < kDepth; step += Math::kStepDepth) {
      math.step(sliceA(stage), warp.row, sliceB(stage), warp.column, step);
      if constexpr (Math::kHidesCopies) {
        if (step == 0) a.fetch(sliceA(freeStage), corner.row, k + kAhead, share.endK);
        if (step == Math::kStepDepth) b.fetch(sliceB(freeStage), corner.column, k + kAhead, share.endK);
      }
    }
    commitCopies();
    freeStage = stage;
    stage = stage == kStages - 1 ? 0 : stage + 1;
  }

  // The pipeline drains.
  awaitCopies<0>();
  __syncthreads();
#pragma unroll 1
  for (unsigned done = 0; k + done < share.endK; done += Math::kStepDepth) {
    const unsigned last = (stage + done / kDepth) % kStages;
    math.step(sliceA(last), warp.row, sliceB(last), warp.column, done % kDepth);
  }

  // The sums go through shared memory, half of the rows at a time, so that writes are coalesced and the code is short.
  constexpr unsigned kPitch = kTile + 8;
  static_assert(kSide * kPitch * sizeof(Sum) <= Math::tile.sharedBytes());
  Sum* sums = reinterpret_cast<Sum*>(memory);
  const Writer<T> writer(product);
#pragma unroll 1
  for (unsigned top = 0; top < kTile; top += kSide) {
    __syncthreads();
    if (warp.row == top) {
      math.template forEachSum<A, B>(
          [&](unsigned row, unsigned column, Sum sum) { (sums + warp.column)[Size{row} * kPitch + column] = sum; });
    }
    __syncthreads();
    if (product.epilogue.isInRuns) {
      writeRows<kRunLength, kSide, kTile, kPitch>(product, writer, sums, {corner.row + top, corner.column});
    } else {
      writeRows<1, kSide, kTile, kPitch>(product, writer, sums, {corner.row + top, corner.column});
    }
  }
}

}  // namespace ferry::libraries
