// Batches of small matrices, which stay on the device.
#pragma once

#include "libraries/cusolver/arguments.h"
#include "libraries/cusolver/entry.h"

namespace ferry::cusolver {

inline bool suitsJacobi(const Algebra& algebra, Size rows, Size columns) {
  return algebra.batches > 1 && rows <= kLargestJacobi && columns <= kLargestJacobi;
}

void runJacobi(const Algebra& algebra, const char* family, const SmallProblems& problems);

// Matrices that follow each other with no gaps but their leading dimension's.
Matrix batchOf(Address base, Size lead, Size rows, Size columns);
Matrix valuesAt(Address base, Size count);

}  // namespace ferry::cusolver
