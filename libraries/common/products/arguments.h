// What the host passes to the kernels of a product. The grid's x is the tile, y the split of k, and z the batch.
#pragma once

#include "libraries/common/operands.h"

namespace ferry::libraries {

constexpr int kProductThreads = 128;
constexpr int kChunkBytes = 16;  // What one thread copies or loads at once.
constexpr int kRunLength = 8;    // How many results a thread writes at once, where they are aligned.

// A block computes a square of the result.
struct Tile {
  int side;
  int sliceBytes;  // How much of k it multiplies between two barriers.
  int stages;      // How many such slices of each operand shared memory holds.

  constexpr int sharedBytes() const { return stages * 2 * side * sliceBytes; }
};

constexpr Tile kSmallTile{64, 64, 3};
// Its slices are whole lines of the cache, which matters when memory sets the pace.
constexpr Tile kLargeTile{128, 128, 2};
// Shorter slices need fewer registers for addresses. The host need not tell the two apart.
constexpr Tile kShortLargeTile{128, 64, 4};
static_assert(kShortLargeTile.sharedBytes() == kLargeTile.sharedBytes());

// Divides numbers below 2^31 with a multiplication and a shift (Granlund and Montgomery).
struct Divisor {
  Divisor() = default;
  constexpr Divisor(Size divisor) : value(divisor) {
    while (Size{1} << shift < divisor) ++shift;
    multiplier = (((Size{1} << shift) - divisor) << 32) / divisor + 1;
  }

  unsigned value = 1, multiplier = 1, shift = 0;
};

// Splits an index into four digits, the fastest first. The last is whatever remains.
struct Radix {
  Divisor sizes[3];
};

// A matrix whose rows and columns may each be several of a tensor's dimensions. Its own strides are the first digits'.
struct NestedMatrix : Matrix {
  Size outerRowStrides[3], outerColumnStrides[3];
};

enum class Nonlinearity : int { None, Relu, ReluWithoutNan, Gelu };

// D = activation(alpha sums + beta C + bias). A factor of zero leaves its term out, NaNs and all.
struct Epilogue {
  NestedMatrix d, c;
  Scalar alpha, beta;
  Matrix alphas, betas, bias;  // Each is optional. The first two take the place of the scalars.
  Nonlinearity activation;
  bool isWide, isBiasWide;  // Whether C and D, and the bias, have the sums' type and not the inputs'.
  bool isNested;
  Radix rows, columns;   // If nested.
  unsigned firstDigits;  // If nested: columns whose first digit is not below this are padding.
  bool isInRuns;         // Whether every kRunLength columns are contiguous and aligned.
  bool isSimple;  // In runs, with an alpha that is not zero, no C, no activation, no nested rows, and no bias but for
                  // each column.
};

// Sums A B', where A is m by k and B is n by k.
struct Product {
  Matrix a, b;
  unsigned m, n, k;
  unsigned depthPerSplit;
  Size firstBatch;
  unsigned results;   // In all batches, for the kernel that has a thread for each.
  Epilogue epilogue;  // Each split of each batch is a batch to it.
};

}  // namespace ferry::libraries
