// The state of one subsequence of each pseudorandom generator, and its step. The host and the kernels share them.
#pragma once

namespace ferry::curand {

using u32 = unsigned;
using u64 = unsigned long long;

// Marsaglia's xorshift generator of 160 bits, plus a Weyl sequence.
struct Xorwow {
  static constexpr int kLeastDraw = 1;
  static constexpr u32 kWeylStep = 362437;

  constexpr u32 next() {
    const u32 oldest = words[0] ^ words[0] >> 2;
    for (int i = 0; i < 4; ++i) words[i] = words[i + 1];
    words[4] ^= words[4] << 4 ^ oldest ^ oldest << 1;
    weyl += kWeylStep;
    return words[4] + weyl;
  }

  u32 words[5], weyl;
};

// L'Ecuyer's MRG32k3a: the difference of two recurrences of order three.
struct Mrg {
  static constexpr int kLeastDraw = 1;
  static constexpr u64 kModuli[] = {4294967087, 4294944443};

  // From 1 to the first modulus.
  constexpr u32 next() {
    constexpr u64 kFirst = kModuli[0], kSecond = kModuli[1];
    const u32 first = (u64{1403580} * words[0][1] + 810728 * (kFirst - words[0][0])) % kFirst;
    const u32 second = (u64{527612} * words[1][2] + 1370589 * (kSecond - words[1][0])) % kSecond;
    *this = {{{words[0][1], words[0][2], first}, {words[1][1], words[1][2], second}}};
    return first > second ? first - second : first + kFirst - second;
  }

  u32 words[2][3];
};

// Philox4x32-10, of Salmon and others: a block cipher over a counter.
struct Philox {
  static constexpr int kLeastDraw = 4;

  struct Block {
    u32 words[4];
  };

  constexpr Block next() {
    Block block{{u32(counter), u32(counter >> 32), u32(subsequence), u32(subsequence >> 32)}};
    for (u32 round = 0; round < 10; ++round) {
      const auto [a, b, c, d] = block.words;
      const u64 low = u64{0xd2511f53} * a, high = u64{0xcd9e8d57} * c;
      block = {{u32(high >> 32) ^ b ^ (u32(key) + round * 0x9e3779b9), u32(high),
                u32(low >> 32) ^ d ^ (u32(key >> 32) + round * 0xbb67ae85), u32(low)}};
    }
    ++counter;
    return block;
  }

  u64 counter, subsequence, key;
};

}  // namespace ferry::curand
