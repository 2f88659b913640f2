// Batches of small matrices, which stay on the device.
#pragma once

#include "libraries/cusolver/arguments.h"
#include "libraries/cusolver/entry.h"

namespace ferry::cusolver {

inline bool suitsJacobi(const Algebra& algebra, Size rows, Size columns) {
  return algebra.batches > 1 && rows <= kLargestJacobi && columns <= kLargestJacobi;
}

void runJacobi(const Algebra& algebra, const char* family, const SmallProblems& problems);

}  // namespace ferry::cusolver
