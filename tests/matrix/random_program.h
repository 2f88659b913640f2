// Random kernels of matrix instructions, each with a model that runs it on the host.
//
// Fragments come from ldmatrix, from plain loads and from other products' results. They go through arithmetic, loops,
// branches and shuffles, while shared memory changes. Every f16 is a small integer, so no sum depends on its order.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace ferry::matrix_test {

inline constexpr unsigned kThreads = 64, kSharedWords = 2048;

// Each thread's: words of A and B, then tiles of f32 sums, then tiles of s32 sums.
inline constexpr unsigned kWords = 8, kTiles = 3, kFloats = kWords, kIntegers = kFloats + 4 * kTiles;
inline constexpr unsigned kRegisters = kIntegers + 4 * kTiles;

// What the kernel reads from its argument, and writes back.
struct State {
  std::array<std::array<uint32_t, kRegisters>, kThreads> registers;
  std::array<uint32_t, kSharedWords> shared;
};

struct Program {
  std::string ptx;  // Of `run(State*, uint32_t turns)`, for one block. Each loop runs `turns` times.
  std::function<void(State&, uint32_t turns)> model;
};

Program randomProgram(uint32_t seed);
State randomState(uint32_t seed);

}  // namespace ferry::matrix_test
