#include "libraries/cufft/factors.h"

#include <algorithm>
#include <bit>

namespace ferry::cufft {
namespace {

// In the order of use. A first stage of the largest power of two spreads the later ones over all banks.
constexpr int kRadices[] = {16, 8, 13, 11, 7, 5, 4, 3, 2};

}  // namespace

bool isSmooth(Size length) {
  for (int radix : kRadices) {
    while (length % radix == 0) length /= radix;
  }
  return length == 1;
}

Size quickLengthFrom(Size least) {
  auto best = static_cast<Size>(std::bit_ceil<Address>(least));
  for (Size fives = 1; fives < best; fives *= 5) {
    for (Size odd = fives; odd < best; odd *= 3)
      best = std::min(best, odd * static_cast<Size>(std::bit_ceil<Address>(groupsOf(least, odd))));
  }
  return best;
}

std::vector<int> radicesOf(Size length, Precision precision) {
  if (length == 1) return {1};
  std::vector<int> radices;
  for (int radix : kRadices) {
    if (radix % 2 == 0 && radix * bytesOfPoint(precision) > kButterflyBytes) continue;
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return radices;
}

// The passes of a long transform reach their points with large strides. So a block must hold several lines, side by
// side.
std::vector<Size> lengthsOfPasses(Size length, Precision precision) {
  constexpr Size kLeastLines = 4;
  if (length <= pointsInBlock(precision)) return {length};
  const Size longest = pointsInBlock(precision) / kLeastLines;
  std::vector<Size> lengths;
  while (length > longest) {
    Size factor = longest;
    while (factor * factor > length || length % factor) --factor;
    lengths.push_back(factor);
    length /= factor;
  }
  lengths.push_back(length);
  return lengths;
}

}  // namespace ferry::cufft
