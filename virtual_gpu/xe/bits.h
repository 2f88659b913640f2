#pragma once

#include <cstdint>

#include "support/numbers.h"

namespace xe {

using ferry::alignUp;
using ferry::lowBits;
using ferry::signExtend;

// Bits `high` down to `low`, as Intel's manuals give a field.
constexpr uint32_t field(uint64_t word, unsigned high, unsigned low) {
  return static_cast<uint32_t>(word >> low & lowBits(high - low + 1));
}

constexpr bool bit(uint64_t word, unsigned position) { return word >> position & 1; }

}  // namespace xe
