// Where each subsequence of a generator starts, as in NVIDIA's library.
#pragma once

#include <span>

#include "libraries/curand/engines.h"

namespace ferry::curand {

// Each is `steps` into its subsequence.
void seedSubsequences(std::span<Xorwow> states, u64 seed, u64 steps);
void seedSubsequences(std::span<Mrg> states, u64 seed, u64 steps);
void seedSubsequences(std::span<Philox> states, u64 seed, u64 steps);

// For CURAND_ORDERING_PSEUDO_SEEDED, in which each has a seed of its own instead.
void seedApart(std::span<Xorwow> states, u64 seed, u64 steps);

}  // namespace ferry::curand
