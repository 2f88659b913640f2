// Arithmetic on sizes and addresses that come from the program, which refuses the call if it overflows.
#pragma once

#include <cstdint>

#include "driver/core/result.h"

namespace ferry::driver {

// a * b + c
inline uint64_t multiplyAdd(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), "a size is too large");
  return result;
}

}  // namespace ferry::driver
