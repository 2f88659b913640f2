// How a length is cut up. A length is *smooth* if it has no prime factor over 13.
#pragma once

#include <vector>

#include "libraries/cufft/arrays.h"

namespace ferry::cufft {

// The points that a block holds in shared memory: one of the largest butterflies for each thread.
constexpr Size pointsInBlock(Precision precision) { return kBlockThreads * kButterflyBytes / bytesOfPoint(precision); }

bool isSmooth(Size length);
// The least product of 2s, 3s and 5s that is no less.
Size quickLengthFrom(Size least);

// Of a smooth length.
std::vector<int> radicesOf(Size length, Precision precision);
std::vector<Size> lengthsOfPasses(Size length, Precision precision);

}  // namespace ferry::cufft
