// What each kind of matrix unit multiplies, and in which layouts.
#pragma once

#include "abi/target.h"
#include "passes/matrices/layout.h"

namespace ferry::ir::passes::matrices {

// A unit computes the transposed product, so that a lane has part of one row of the result, as it has in PTX. Two of
// the accumulator's elements in one column, eight rows apart, are then a pair with the layout of a pair of A. So a
// result that goes on to be an A needs no conversion.
struct Unit {
  struct Operand {
    Layout layout;         // Of two slices. The order of B's columns is what gives the accumulator its layout.
    bool repeats = false;  // The unit takes layout.repeated().
  };

  Operand a, b;
  unsigned tiles;       // Of 16x8, side by side.
  unsigned int8Slices;  // In one product of 8-bit integers. One of floats always has two.
  bool hasTf32;

  bool multiplies(MatrixInput input) const;
};

// Null if it has none.
const Unit* unitOf(const abi::Target& target);

}  // namespace ferry::ir::passes::matrices
