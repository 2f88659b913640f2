// A warp's square of a product, with ordinary multiply-adds on a tile of registers in each lane.
#pragma once

#include "libraries/common/kernels/slices.h"

namespace ferry::libraries {

// For any type. It has the members of MatrixUnits.
template <class T, Tile kTile>
class MultiplyAdds {
 public:
  using Input = T;
  using Sum = Wide<T>;
  static constexpr Tile tile = kTile;
  static constexpr int kSide = kTile.side / 2;  // Four warps make a tile.
  static constexpr int kStepDepth = sizeof(T) == 8 ? 2 : 4;
  static constexpr int kUnrolledSteps = kTile.side == kLargeTile.side ? 2 : 1;  // The small tile must compile quickly.
  static constexpr int kSwizzle = 0;
  static constexpr bool kHidesCopies = false;

  template <class A, class B>
  FERRY_DEVICE void step(A a, unsigned firstRow, B b, unsigned firstColumn, unsigned k) {
    Square columns[kColumns / kLength];
#pragma unroll
    for (int j = 0; j < kColumns; j += kLength)
      columns[j / kLength] = load<kLanesAcross>(b, firstColumn, across(), j, k);
#pragma unroll
    for (int first = 0; first < kRows; first += kLength) {
      const Square rows = load<kLanesDown>(a, firstRow, down(), first, k);
#pragma unroll
      for (int d = 0; d < kLength; ++d) {
#pragma unroll
        for (int e = 0; e < kLength * kColumns; ++e) {
          const int i = e / kColumns, j = e % kColumns;
          sums_[first + i][j] += rows.at[i][d] * columns[j / kLength].at[j % kLength][d];
        }
      }
    }
  }

  template <class A, class B, class Visit>
  FERRY_DEVICE void forEachSum(Visit visit) const {
#pragma unroll
    for (int e = 0; e < kRows * kColumns; ++e) {
      const int i = e / kColumns, j = e % kColumns;
      visit(rowOf<A, kLanesDown>(down(), i), rowOf<B, kLanesAcross>(across(), j), sums_[i][j]);
    }
  }

 private:
  static constexpr int kLength = kStepDepth;
  static constexpr int kLanesDown = 4, kLanesAcross = 8;
  static constexpr int kRows = kSide / kLanesDown, kColumns = kSide / kLanesAcross;

  struct Square {
    Sum at[kLength][kLength];  // By row, then by k.
  };

  FERRY_DEVICE static unsigned down() { return threadIdx.x / kLanesAcross % kLanesDown; }
  FERRY_DEVICE static unsigned across() { return threadIdx.x % kLanesAcross; }

  // A lane's `i`th row of an operand. The lanes take turns at groups of rows: a run, if those are contiguous. Otherwise
  // a round of turns is 8 lines, so that all of a lane's lines have the same swizzle, and share an address.
  template <class Slice, int kLanes>
  FERRY_DEVICE static unsigned rowOf(unsigned lane, unsigned i) {
    constexpr unsigned kGroup = Slice::along == Along::Depth ? 8 / kLanes : kLength;
    return (i / kGroup * kLanes + lane) * kGroup + i % kGroup;
  }

  template <int kLanes, class Slice>
  FERRY_DEVICE static Square load(Slice slice, unsigned firstRow, unsigned lane, unsigned first, unsigned k) {
    constexpr bool kIsAlongDepth = Slice::along == Along::Depth;
    Square square;
#pragma unroll
    for (int line = 0; line < kLength; ++line) {
      const unsigned row = firstRow + rowOf<Slice, kLanes>(lane, kIsAlongDepth ? first + line : first);
      const auto chunk = Run<T, kLength>::from(slice.at(row, kIsAlongDepth ? k : k + line)).template as<Sum>();
#pragma unroll
      for (int i = 0; i < kLength; ++i) (kIsAlongDepth ? square.at[line][i] : square.at[i][line]) = chunk.at[i];
    }
    return square;
  }

  Sum sums_[kRows][kColumns] = {};
};

}  // namespace ferry::libraries
