#include "libraries/common/products/schedule.h"

#include <algorithm>

#include "libraries/common/products/device.h"
#include "support/format.h"

FERRY_KERNEL_SET(productKernels)

namespace ferry::libraries {
namespace {

constexpr Size kLeastDepthPerSplit = 256;
constexpr int kLargeTilesPerMultiprocessor = 2;

bool areRunsAligned(const NestedMatrix& matrix, Size columns, int elementBytes) {
  auto isAligned = [&](Size stride) { return stride * elementBytes % kChunkBytes == 0; };
  return isInRuns(matrix, columns, kRunLength, elementBytes) &&
         std::ranges::all_of(matrix.outerRowStrides, isAligned) &&
         std::ranges::all_of(matrix.outerColumnStrides, isAligned);
}

bool canWriteInRuns(const Epilogue& out, Size n, Arithmetic arithmetic) {
  auto bytes = [&](bool isWide) { return isWide || arithmetic == kI8 ? arithmetic.sumBytes : arithmetic.inputBytes; };
  const Size columns = out.isNested ? out.columns.sizes[0].value : n;
  if (out.alphas.base || out.betas.base || (out.isNested && out.firstDigits != columns)) return false;
  if (arithmetic == kF64 && out.activation == Nonlinearity::Gelu) return false;  // Its code is too long to unroll.
  if (out.bias.columnStride != 0 && !isInRuns(out.bias, n, kRunLength, bytes(out.isBiasWide))) return false;
  return areRunsAligned(out.d, columns, bytes(out.isWide)) &&
         (!out.c.base || areRunsAligned(out.c, columns, bytes(out.isWide)));
}

bool isSimple(const Epilogue& out, Size m) {
  return out.isInRuns && !out.alpha.address && !isKnownZero(out.alpha) && isKnownZero(out.beta) &&
         out.activation == Nonlinearity::None && (!out.isNested || out.rows.sizes[0].value >= m) &&
         (!out.bias.base || (out.bias.rowStride == 0 && out.bias.columnStride == 1));
}

}  // namespace

Scalar Arithmetic::factor(int value) const {
  if (*this == kI8) return scalarWith(value);
  return *this == kF64 ? scalarWith<double>(value) : scalarWith(static_cast<float>(value));
}

Arithmetic fastestForF32() { return currentDeviceTraits().hasTf32Units ? kTf32 : kF32; }

void requireIndexable(const Extents& extents) {
  if (std::max({extents.m, extents.n, extents.k}) > INT32_MAX - kLargeTile.side)
    refuse("a product with a side of 2^31");
}

bool isInRuns(const Matrix& matrix, Size columns, int length, int elementBytes) {
  const Address bytes = matrix.base | (matrix.offset | matrix.rowStride | matrix.batchStride) * elementBytes;
  return !matrix.isIndirect && matrix.columnStride == 1 && columns % length == 0 && bytes % kChunkBytes == 0;
}

Schedule::Schedule(Arithmetic arithmetic, const Extents& extents, Size blocks, int blocksPerMultiprocessor)
    : arithmetic_(arithmetic), extents_(extents), blocks_(blocks) {
  requireIndexable(extents);
  if (blocks > INT32_MAX) refuse("a product of 2^31 tiles");
  const Size room = Size{blocksPerMultiprocessor} * currentDeviceTraits().multiprocessors / std::max<Size>(1, blocks);
  const Size splits =
      std::max<Size>(1, std::min(room / std::max<Size>(1, extents.batches), extents.k / kLeastDepthPerSplit));
  const Size sliceDepth = kLargeTile.sliceBytes / arithmetic.inputBytes;
  depthPerSplit_ = groupsOf(groupsOf(extents.k, splits), sliceDepth) * sliceDepth;
  splits_ = splits == 1 ? 1 : groupsOf(extents.k, depthPerSplit_);
}

// The large tile reads half as much for each sum. It takes longer to compile, and makes a quarter as many blocks.
Schedule Schedule::inTiles(Arithmetic arithmetic, const Extents& extents, bool hasLargeTile, bool maySplit) {
  constexpr double kLeastLargeWork = 1 << 28;
  requireIndexable(extents);
  const auto [m, n, k, batches] = extents;
  auto tiles = [&](Tile tile) { return groupsOf(extents.m, tile.side) * groupsOf(extents.n, tile.side); };
  const DeviceTraits device = currentDeviceTraits();
  const bool isPlain = arithmetic.inputBytes < arithmetic.sumBytes && !device.hasMatrixUnits;
  if (hasLargeTile && device.holdsLargeTile && !isPlain && std::min(m, n) > kSmallTile.side &&
      1.0 * m * n * k * batches >= kLeastLargeWork) {
    Schedule large(arithmetic, extents, tiles(kLargeTile), maySplit ? kLargeTilesPerMultiprocessor : 0);
    large.tile_ = "large";
    large.sharedBytes_ = kLargeTile.sharedBytes();
    if (1.0 * large.blocks_ * large.splits_ * batches >= device.multiprocessors) return large;
  }
  Schedule small(arithmetic, extents, tiles(kSmallTile), maySplit ? 4 : 0);
  small.tile_ = isPlain ? "plain" : "small";
  small.sharedBytes_ = kSmallTile.sharedBytes();
  return small;
}

std::string Schedule::variant() const { return format("{}_{}", arithmetic_.name, tile_); }

size_t Schedule::mostScratchBytes() {
  constexpr size_t kTileOfSums = sizeof(float) * kLargeTile.side * kLargeTile.side;
  return kLargeTilesPerMultiprocessor * kTileOfSums * currentDeviceTraits().multiprocessors;
}

size_t Schedule::scratchBytes() const {
  return splits_ == 1 ? 0 : extents_.m * extents_.n * extents_.batches * splits_ * arithmetic_.sumBytes;
}

void Schedule::run(CUkernel kernel, const void* argument, Product& product, const Workplace& workplace) const {
  const auto [m, n, k, batches] = extents_;
  product.m = m, product.n = n, product.k = k, product.depthPerSplit = depthPerSplit_;
  if (splits_ == 1) return launch(kernel, argument, product, {blocks_, 1, sharedBytes_}, workplace.stream);

  // Each split leaves its sums for a second pass. Atomic additions would make the result depend on their order.
  const bool isAligned = workplace.workspace % kChunkBytes == 0;
  const Scratch partials(workplace.stream, scratchBytes(), workplace.workspace,
                         isAligned ? workplace.workspaceBytes : 0);
  Product total = product;
  total.a = {.base = partials.address(), .batchStride = splits_ * m * n};
  total.k = splits_;
  product.epilogue = {.d = {{.base = partials.address(), .rowStride = n, .columnStride = 1, .batchStride = m * n}},
                      .alpha = arithmetic_.factor(1),
                      .isWide = true};
  launch(kernel, argument, product, {blocks_, splits_, sharedBytes_}, workplace.stream);
  launch(productKernel(format("add_splits_{}", arithmetic_.input)), &total, total,
         {groupsOf(m * n, kProductThreads), 1, 0}, workplace.stream);
}

void Schedule::launch(CUkernel kernel, const void* argument, Product& product, Pass pass, CUstream stream) const {
  const auto [blocks, splits, sharedBytes] = pass;
  constexpr Size kMostBatches = 65535;  // A grid's z.
  product.epilogue.isInRuns = canWriteInRuns(product.epilogue, extents_.n, arithmetic_);
  product.epilogue.isSimple = isSimple(product.epilogue, extents_.m);
  for (product.firstBatch = 0; blocks > 0 && product.firstBatch < extents_.batches;
       product.firstBatch += kMostBatches) {
    const Size batches = std::min(kMostBatches, extents_.batches - product.firstBatch);
    const abi::Dim3 grid{static_cast<uint32_t>(blocks), static_cast<uint32_t>(splits), static_cast<uint32_t>(batches)};
    launchKernel(kernel, {grid, {kProductThreads}, sharedBytes}, stream, argument);
  }
}

CUkernel productKernel(const std::string& name) {
  CUkernel kernel = productKernels.find(name);
  require(kernel, Cause::Internal);
  return kernel;
}

}  // namespace ferry::libraries
