// What the files of the matrix family share.
//
// A *fragment* is a lane's part of A, B or the accumulator (C and D). The layout below is PTX's for mma; PTX leaves
// that of wmma open. B is described as its transpose, so its "rows" are its columns and k runs along a row of both.
//
// A warp holds a matrix in tiles of eight rows. The *quad* of lanes 4g to 4g+3 has row g of a tile, and each of its
// lanes a quarter of that. PTX calls g groupID, and the lane's place in its quad threadID_in_group.
//   - A lane's part of a tile of A or B is one register. The tiles that share their values of k are a *slice*.
//   - Its part of a tile of the accumulator is two elements.
// Registers count through the two tiles of 16 rows first, then through the slices, and then through further rows.
#pragma once

#include <vector>

#include "frontend/instructions/lowering.h"

namespace ferry::frontend::matrix {

inline constexpr unsigned kTileRows = 8;
inline constexpr unsigned kQuad = 4;

using Registers = std::vector<ir::Value>;

// A is m by k, and B is k by n.
struct Shape {
  unsigned m, n, k;

  // wmma's m8n32k16 is held as the transpose of m32n8k16, in which A and B have changed places.
  bool isTransposed() const { return m < n; }
  Shape transposed() const { return {n, m, k}; }
};

Shape shapeOf(const Lowering& in);

inline ir::Type registerType(const ptx::Type& element) { return element.bits == 64 ? ir::kI64 : ir::kI32; }

inline unsigned registerCount(unsigned elements, const ptx::Type& element) {
  return elements * element.bits / (abi::kWarpSize * registerType(element).bits());
}

// A wmma fragment of A or B in f16 has this many registers: it repeats until it fills them.
inline constexpr unsigned kHalfFragmentRegisters = 8;

inline ir::Value everyLane(Lowering& in) { return in.i32(~0U); }
inline ir::Value quadOfLane(Lowering& in) { return in.lshr(in.lane(), 2); }
inline ir::Value laneInQuad(Lowering& in) { return in.bitAnd(in.lane(), kQuad - 1); }

// Calls devicelib's ferry_mma_HELPER, for the whole warp.
ir::Value callHelper(Lowering& in, std::string_view helper, ir::Type result, std::initializer_list<ir::Value> operands);

// The registers of a vector operand, as integers. There must be `count`.
Registers registersOf(Lowering& in, unsigned operand, unsigned count);

void loadTiles(Lowering& in);
void storeTiles(Lowering& in);
void transposeTile(Lowering& in);
void loadFragment(Lowering& in);
void storeFragment(Lowering& in);

void multiplyDense(Lowering& in);
void multiplySparse(Lowering& in);
void multiplyQuadPairs(Lowering& in);
void multiplyFragments(Lowering& in);

}  // namespace ferry::frontend::matrix
