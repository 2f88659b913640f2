#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace xe {

// An atomic operation of the load/store cache.
struct Atomic {
  unsigned operands;
  uint64_t (*apply)(uint64_t old, uint64_t first, uint64_t second, unsigned bytes);

  // By a message's opcode. Null if that is not an atomic's.
  static const Atomic* find(uint32_t opcode);

  // Changes an aligned element of 2, 4 or 8 bytes, and returns what it held.
  uint64_t update(std::byte* element, unsigned bytes, uint64_t first, uint64_t second) const;
};

}  // namespace xe
