// Reading and writing the lanes of an ALU instruction's operands.
#pragma once

#include <array>

#include "virtual_gpu/xe/isa/thread.h"

namespace xe {

template <class Value>
using Lanes = std::array<Value, kMaxLanes>;

// An element as it is stored, extended with zeros.
using Bits = Lanes<uint64_t>;

// Integers compute in more bits than any of their operands has, as they do in the hardware.
using Wide = __int128_t;

void readBits(const Thread& thread, const Operand& operand, unsigned lanes, Bits& bits);
void writeBits(Thread& thread, const Operand& operand, uint32_t mask, const Bits& bits);

// Value is int64_t, Wide, float or double. Reading applies the source's modifiers.
template <class Value>
void read(const Thread& thread, const Operand& operand, unsigned lanes, Lanes<Value>& values);

// Converts to the destination's type.
template <class Value>
void pack(const Thread& thread, const Statement& statement, const Lanes<Value>& values, Bits& bits);

// The accumulator as an implicit operand, whose elements lie as the destination's do.
Operand accumulatorFor(const Operand& destination);

// Writes the lanes of `mask`: the destination, and the accumulator and the flags if the instruction asks.
void commit(Thread& thread, const Statement& statement, uint32_t mask, const Bits& bits);

template <class Value>
bool holds(Condition condition, Value a, Value b) {
  switch (condition) {
    case Condition::Equal: return a == b;
    case Condition::NotEqual: return a != b;
    case Condition::Less: return a < b;
    case Condition::LessOrEqual: return a <= b;
    case Condition::Greater: return a > b;
    case Condition::GreaterOrEqual: return a >= b;
    default: return !(a <= b) && !(a > b);
  }
}

}  // namespace xe
