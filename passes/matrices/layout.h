// How a warp holds a fragment of a matrix, and how it changes that with shuffles.
#pragma once

#include <array>
#include <vector>

#include "ir/builder.h"

namespace ferry::ir::passes::matrices {

inline constexpr unsigned kLaneBits = 5;

// A bit of a word's coordinates. X counts the rows of A or the columns of B, and K the words along k.
enum Coordinate : uint8_t { K0, K1, K2, X0, X1, X2, X3, kNoCoordinate };

// A *linear layout*: it says which coordinate each bit of a lane's number and of a register's number stands for. Where
// a lane bit stands for none, both lanes hold the same words.
struct Layout {
  struct Place {
    unsigned lane, index;
  };

  std::array<Coordinate, kLaneBits> lanes;
  std::vector<Coordinate> registers;

  unsigned registerCount() const { return 1U << registers.size(); }
  // PTX's layout of the same words, and where that has the word that this has at `place`.
  Layout ofPtx() const;
  Place placeInPtx(Place place) const;

  // That of the first two registers, a *pair*. Each further pair is converted in the same way, by itself.
  Layout ofPair() const { return {lanes, {registers.front()}}; }
  Layout ofOneSlice() const;
  // The layout in which each half of the warp also has the other half's words.
  Layout repeated() const;
  // The layout in which the two slices have changed places with the halves of a slice. A lane that had half of each
  // row of two tiles then has a whole row of one, which it can load at once.
  Layout withWholeRows() const;

  auto operator<=>(const Layout&) const = default;
};

// Two values of one type, of at most 32 bits.
using Pair = std::array<Value, 2>;

using LaneTable = std::array<uint32_t, abi::kWarpSize>;

// The lane's entry, as a few shifts and masks of its number.
Value lookUp(Builder& builder, const LaneTable& table);

// These need the whole warp. `layout` is a pair's.
Pair convertFromPtx(Builder& builder, Pair pair, const Layout& layout);
Pair convertToPtx(Builder& builder, Pair pair, const Layout& layout);
// From a layout to its repeated(): a pair becomes four registers.
std::array<Value, 4> repeat(Builder& builder, Pair pair);

}  // namespace ferry::ir::passes::matrices
