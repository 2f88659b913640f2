#include "libraries/curand/seeding.h"

#include <array>
#include <vector>

namespace ferry::curand {
namespace {

// The steps of these two engines are linear maps. So many steps at once are a matrix, which repeated squaring finds.
template <class Engine>
struct Space;

// Vectors of 160 bits. The Weyl sequence is no part of them.
template <>
struct Space<Xorwow> {
  static constexpr int kRank = 160, kSubsequenceBits = 67;

  static Xorwow basis(int i) {
    Xorwow state{};
    state.words[i / 32] = 1u << i % 32;
    return state;
  }

  static void addMultiple(Xorwow& sum, const Xorwow& column, const Xorwow& coefficients, int i) {
    const u32 mask = -(coefficients.words[i / 32] >> i % 32 & 1);
    for (int k = 0; k < 5; ++k) sum.words[k] ^= column.words[k] & mask;
  }
};

// Two vectors of three residues, side by side.
template <>
struct Space<Mrg> {
  static constexpr int kRank = 3, kSubsequenceBits = 76;

  static Mrg basis(int i) {
    Mrg state{};
    state.words[0][i] = state.words[1][i] = 1;
    return state;
  }

  static void addMultiple(Mrg& sum, const Mrg& column, const Mrg& coefficients, int i) {
    for (int side = 0; side < 2; ++side) {
      const u64 factor = coefficients.words[side][i];
      for (int k = 0; k < 3; ++k)
        sum.words[side][k] = (sum.words[side][k] + factor * column.words[side][k]) % Mrg::kModuli[side];
    }
  }
};

template <class Engine>
using Jump = std::array<Engine, Space<Engine>::kRank>;

template <class Engine>
Engine jumped(const Engine& state, const Jump<Engine>& jump) {
  Engine result{};
  for (int i = 0; i < Space<Engine>::kRank; ++i) Space<Engine>::addMultiple(result, jump[i], state, i);
  return result;
}

// By 1, 2, 4 and so on steps. The last is from one subsequence to the next.
template <class Engine>
const std::vector<Jump<Engine>>& jumps() {
  static const auto& all = *new auto([] {  // Never destroyed: calls arrive during exit too.
    std::vector<Jump<Engine>> powers(Space<Engine>::kSubsequenceBits + 1);
    for (int i = 0; i < Space<Engine>::kRank; ++i) (powers[0][i] = Space<Engine>::basis(i)).next();
    for (size_t bit = 1; bit < powers.size(); ++bit) {
      for (int i = 0; i < Space<Engine>::kRank; ++i) powers[bit][i] = jumped(powers[bit - 1][i], powers[bit - 1]);
    }
    return powers;
  }());
  return all;
}

template <class Engine>
void spread(std::span<Engine> states, Engine state, u64 steps) {
  for (int bit = 0; bit < 64; ++bit) {
    if (steps >> bit & 1) state = jumped(state, jumps<Engine>()[bit]);
  }
  states.front() = state;
  for (size_t i = 1; i < states.size(); ++i) states[i] = jumped(states[i - 1], jumps<Engine>().back());
}

}  // namespace

// The scrambled halves of the seed disturb Marsaglia's own first state.
void seedSubsequences(std::span<Xorwow> states, u64 seed, u64 steps) {
  const u32 low = 1099087573u * (u32(seed) ^ 0xaad26b49), high = 2591861531u * (u32(seed >> 32) ^ 0xf7dcefdd);
  spread(states, {{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}, 0}, steps);
  for (Xorwow& state : states) state.weyl = 6615241 + low + high + u32(steps) * Xorwow::kWeylStep;
}

void seedSubsequences(std::span<Mrg> states, u64 seed, u64 steps) {
  constexpr u64 kUnseeded = 12345;
  const u32 halves[] = {u32(seed) ^ 0x55555555, u32(seed >> 32) ^ 0xaaaaaaaa};
  Mrg first{};
  for (int side = 0; side < 2; ++side) {
    for (int k = 0; k < 3; ++k)
      first.words[side][k] = kUnseeded * (seed ? halves[(side + k) % 2] : 1) % Mrg::kModuli[side];
  }
  spread(states, first, steps);
}

void seedSubsequences(std::span<Philox> states, u64 seed, u64 steps) {
  for (u64 i = 0; i < states.size(); ++i) states[i] = {steps, i, seed};
}

void seedApart(std::span<Xorwow> states, u64 seed, u64 steps) {
  constexpr u64 kSeedsApart = 3133713;
  for (size_t i = 0; i < states.size(); ++i) seedSubsequences(states.subspan(i, 1), seed + i * kSeedsApart, steps);
}

}  // namespace ferry::curand
