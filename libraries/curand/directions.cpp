#include "libraries/curand/directions.h"

#include <array>
#include <bit>

#include "libraries/curand/engines.h"

namespace ferry::curand {
namespace {

constexpr u64 kHighestBit = u64{1} << 63;

// Matousek's scrambling: each digit adds a random choice of the higher ones, and a random digit. The choices are fixed.
SobolDimension scrambled(const SobolDimension& plain, unsigned dimension) {
  Philox random{0, dimension, 0};
  const auto randomWord = [&] { return std::bit_cast<std::array<u64, 2>>(random.next())[0]; };
  SobolDimension result{.shift = randomWord()};
  for (int digit = 0; digit < 64; ++digit) {
    const u64 column = (kHighestBit | randomWord()) >> digit;
    for (int i = 0; i < 64; ++i) result.directions[i] ^= plain.directions[i] << digit & kHighestBit ? column : 0;
  }
  return result;
}

}  // namespace

SobolDimension sobolDimension(unsigned dimension, bool isScrambled) {
  const auto& [polynomial, first] = kJoeKuo[dimension];
  const int degree = std::bit_width(polynomial) - 1;
  SobolDimension result{};
  for (int i = 0; i < 64; ++i) {
    u64& direction = result.directions[i];
    if (degree == 0) {
      direction = kHighestBit >> i;
    } else if (i < degree) {
      direction = u64{first[i]} << (63 - i);
    } else {
      direction = result.directions[i - degree] >> degree;
      for (int back = 1; back <= degree; ++back)
        direction ^= polynomial >> (degree - back) & 1 ? result.directions[i - back] : 0;
    }
  }
  return isScrambled ? scrambled(result, dimension) : result;
}

}  // namespace ferry::curand
