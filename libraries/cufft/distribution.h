// How a plan's data lie across several devices: the manual's "Multiple GPU Data Organization".
#pragma once

#include "libraries/cufft/problem.h"

namespace ferry::cufft {

// Each of the manual's orders sees the whole array as a matrix in row-major order, and deals out ranges of its columns.
// A device keeps its range of every row, with no gaps.
struct Order {
  Size rows, columns, cellBytes;

  struct Range {
    size_t offset, bytes;  // Within a row.
  };

  // The first devices take one more column, if those do not divide evenly.
  Range rangeOf(Size device, Size devices) const;
  size_t rowBytes() const { return static_cast<size_t>(columns * cellBytes); }
  size_t bytes() const { return static_cast<size_t>(rows) * rowBytes(); }
};

class Distribution {
 public:
  // Checks that the problem can be divided.
  Distribution(Problem problem, Size devices);

  Order orderOf(cufftXtSubFormat format) const;
  // What a device needs for an array of this format, which a transform may change.
  size_t bytesOn(Size device, cufftXtSubFormat format) const;
  cufftXt1dFactors factors() const;

  struct Step {
    Order from, to;
    cufftXtSubFormat format;  // The result's.
  };

  Step stepOf(cufftXtSubFormat input, cufftXtSubFormat output, bool isInPlace) const;

 private:
  bool isBatched() const { return problem_.batches > 1; }
  bool isLine() const { return !isBatched() && extents_.size() < 2; }
  bool hasNoGaps(bool isInPlace) const;
  Order orderOfBatches(Form form, bool isInPlace) const;

  Problem problem_;
  Size devices_;
  std::vector<Size> extents_;  // Of one spectrum, without those of 1.
  Size points_ = 1;
};

}  // namespace ferry::cufft
