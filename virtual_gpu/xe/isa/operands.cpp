#include "virtual_gpu/xe/isa/operands.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "virtual_gpu/common/small_floats.h"
#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

using virtual_gpu::Bfloat;
using virtual_gpu::Half;

template <class T>
constexpr bool kIsInteger = std::is_integral_v<T> || std::is_same_v<T, Wide>;

template <class T>
using Storage = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

// Calls `visit` with a value of the C++ type that stands for `type`.
void withType(Type type, auto visit) {
  switch (type) {
    case Type::UB: return visit(uint8_t{});
    case Type::B: return visit(int8_t{});
    case Type::UW:
    case Type::UV: return visit(uint16_t{});
    case Type::W:
    case Type::V: return visit(int16_t{});
    case Type::UD: return visit(uint32_t{});
    case Type::D: return visit(int32_t{});
    case Type::UQ: return visit(uint64_t{});
    case Type::Q: return visit(int64_t{});
    case Type::HF: return visit(Half{});
    case Type::BF: return visit(Bfloat{});
    case Type::F:
    case Type::VF: return visit(float{});
    case Type::DF: return visit(double{});
    case Type::TF32: refuse("arithmetic in", "tf32");
  }
}

void withSize(Type type, auto visit) {
  switch (bytesOf(type)) {
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
}

// An indirect address wraps round, since lanes that are not enabled may hold any.
uint32_t placeOf(const Thread& thread, const Operand& operand, unsigned lane) {
  const uint32_t offset = operand.offset + operand.region.element(lane) * bytesOf(operand.type);
  if (operand.kind == Operand::Kind::Direct) return offset;
  const unsigned row = operand.kind == Operand::Kind::IndirectRows ? lane / operand.region.width : 0;
  const uint32_t address =
      thread.get<uint16_t>(kAddresses + (operand.addressElement + row) % kMaxLanes * sizeof(uint16_t));
  return (address + offset) & (kMaxRegisters * model().registerBytes() - 1);
}

// A restricted float has a sign, three bits of exponent with a bias of 3, and four of fraction.
uint64_t immediateLane(const Operand& operand, unsigned lane) {
  const uint32_t nibble = field(operand.bits, lane % 8 * 4 + 3, lane % 8 * 4);
  const uint32_t byte = field(operand.bits, lane % 4 * 8 + 7, lane % 4 * 8);
  switch (operand.type) {
    case Type::UV: return nibble;
    case Type::V: return static_cast<uint16_t>(signExtend(nibble, 4));
    default: return (byte & 0x80) << 24 | (byte & 0x7f ? ((byte & 0x7f) << 19) + ((127 - 3) << 23) : 0);
  }
}

// Calls take(lane, word). The usual regions have loops of their own, which the compiler vectorises.
template <class Word>
void gather(const Thread& thread, const Operand& operand, unsigned lanes, auto take) {
  const auto repeat = [&](Word word) {
    for (unsigned lane = 0; lane < lanes; ++lane) take(lane, word);
  };
  if (operand.kind == Operand::Kind::Direct && operand.region.width == 1) {
    const uint32_t start = operand.offset, stride = operand.region.vertical;
    if (stride == 0) return repeat(thread.get<Word>(start));
    const std::byte* first = thread.bytesAt(start);
    const auto at = [=](size_t element) {
      Word word;
      std::memcpy(&word, first + element * sizeof word, sizeof word);
      return word;
    };
    if (stride == 1) {
      for (size_t lane = 0; lane < lanes; ++lane) take(lane, at(lane));
    } else {
      for (size_t lane = 0; lane < lanes; ++lane) take(lane, at(lane * stride));
    }
  } else if (operand.kind > Operand::Kind::Immediate) {
    for (unsigned lane = 0; lane < lanes; ++lane) take(lane, thread.get<Word>(placeOf(thread, operand, lane)));
  } else if (operand.type >= Type::UV) {
    for (unsigned lane = 0; lane < lanes; ++lane) take(lane, static_cast<Word>(immediateLane(operand, lane)));
  } else {
    repeat(static_cast<Word>(operand.bits));
  }
}

// Of a float's exponent, if cr0 says to flush its subnormals. Else 0.
uint64_t exponentIfFlushed(const Thread& thread, Type type) {
  const uint32_t control = thread.get(kControl);
  switch (type) {
    case Type::HF: return control & Control::kKeepHalfSubnormals ? 0 : 0x7c00;
    case Type::F: return control & Control::kKeepFloatSubnormals ? 0 : 0x7f80'0000;
    case Type::DF: return control & Control::kKeepDoubleSubnormals ? 0 : uint64_t{0x7ff} << 52;
    default: return 0;
  }
}

template <class Word>
Word flushed(Word word, uint64_t exponent) {
  return word & exponent ? word : word & ~(std::numeric_limits<Word>::max() >> 1);
}

template <class To, class From>
To toFloat(From value) {
  if constexpr (std::is_same_v<From, Wide>) {
    // Halving keeps in the last bit whether anything was lost.
    const bool fits = value == static_cast<int64_t>(value);
    const auto narrow = static_cast<int64_t>(fits ? value : value >> 2 | ((value & 3) != 0));
    if constexpr (sizeof(To) < sizeof(float))
      return To(static_cast<double>(narrow) * (fits ? 1 : 4));
    else
      return static_cast<To>(narrow) * (fits ? 1 : 4);
  } else if constexpr (sizeof(To) < sizeof(float)) {
    return To(static_cast<double>(value));
  } else {
    return static_cast<To>(value);
  }
}

// A float saturates, and a NaN gives 0.
template <class To, class From>
To toInteger(From value, bool saturate, bool rounds) {
  constexpr To kLeast = std::numeric_limits<To>::min(), kGreatest = std::numeric_limits<To>::max();
  if constexpr (kIsInteger<From>) {
    return static_cast<To>(saturate ? std::clamp<Wide>(value, kLeast, kGreatest) : value);
  } else {
    const double whole = rounds ? std::nearbyint(value) : std::trunc(value), limit = 2.0 * ((kGreatest >> 1) + 1);
    return std::isnan(whole) ? 0 : whole >= limit ? kGreatest : whole <= kLeast ? kLeast : static_cast<To>(whole);
  }
}

}  // namespace

void readBits(const Thread& thread, const Operand& operand, unsigned lanes, Bits& bits) {
  withSize(operand.type, [&]<class Word>(Word) {
    gather<Word>(thread, operand, lanes, [&](size_t lane, Word word) { bits[lane] = word; });
  });
}

void writeBits(Thread& thread, const Operand& operand, uint32_t mask, const Bits& bits) {
  if (operand.isNull()) return;
  withSize(operand.type, [&]<class Word>(Word) {
    const bool isDirect = operand.kind == Operand::Kind::Direct;
    const uint32_t start = operand.offset, step = operand.region.vertical * sizeof(Word);
    if (isDirect && step == sizeof(Word) && (mask & (mask + 1)) == 0) {
      std::byte* first = thread.bytesAt(start);
      for (size_t lane = 0, lanes = std::popcount(mask); lane < lanes; ++lane) {
        const auto word = static_cast<Word>(bits[lane]);
        std::memcpy(first + lane * sizeof word, &word, sizeof word);
      }
      return;
    }
    for (; mask; mask &= mask - 1) {
      const unsigned lane = std::countr_zero(mask);
      thread.set<Word>(isDirect ? start + lane * step : placeOf(thread, operand, lane), bits[lane]);
    }
  });
  if (operand.offset == kControl) thread.resume();
}

template <class Value>
void read(const Thread& thread, const Operand& operand, unsigned lanes, Lanes<Value>& values) {
  withType(operand.type, [&]<class T>(T) {
    using Word = Storage<T>;
    const auto valueOf = [](Word word) { return static_cast<Value>(std::bit_cast<T>(word)); };
    if constexpr (kIsInteger<T> != kIsInteger<Value>) {
      fault("its sources mix integers and floats");
    } else if (const uint64_t exponent = kIsInteger<T> ? 0 : exponentIfFlushed(thread, operand.type)) {
      gather<Word>(thread, operand, lanes,
                   [&](size_t lane, Word word) { values[lane] = valueOf(flushed(word, exponent)); });
    } else {
      gather<Word>(thread, operand, lanes, [&](size_t lane, Word word) { values[lane] = valueOf(word); });
    }
  });
  if (!operand.isModified()) return;
  for (Value& value : std::span(values).first(lanes)) {
    if constexpr (kIsInteger<Value>) {
      if (operand.absolute && value < 0) value = -value;
      if (operand.invert) value = ~value;
    } else {
      if (operand.absolute) value = std::fabs(value);
    }
    if (operand.negate) value = -value;
  }
}

template <class Value>
void pack(const Thread& thread, const Statement& statement, const Lanes<Value>& values, Bits& bits) {
  const size_t lanes = statement.lanes;
  const bool saturate = statement.saturate;
  withType(statement.destination().type, [&]<class T>(T) {
    using Word = Storage<T>;
    if constexpr (kIsInteger<T>) {
      const bool rounds = thread.get(kControl) & Control::kRoundToIntegers;
      for (size_t lane = 0; lane < lanes; ++lane)
        bits[lane] = static_cast<Word>(toInteger<T>(values[lane], saturate, rounds));
    } else {
      for (size_t lane = 0; lane < lanes; ++lane) {
        const Value value = values[lane], limited = !saturate ? value : value > 0 ? std::min<Value>(value, 1) : 0;
        bits[lane] = std::bit_cast<Word>(toFloat<T>(limited));
      }
      if (const uint64_t exponent = exponentIfFlushed(thread, statement.destination().type)) {
        for (size_t lane = 0; lane < lanes; ++lane) bits[lane] = flushed(static_cast<Word>(bits[lane]), exponent);
      }
    }
  });
}

#define XE_INSTANTIATE(Value)                                                 \
  template void read(const Thread&, const Operand&, unsigned, Lanes<Value>&); \
  template void pack(const Thread&, const Statement&, const Lanes<Value>&, Bits&);
XE_INSTANTIATE(int64_t)
XE_INSTANTIATE(Wide)
XE_INSTANTIATE(float)
XE_INSTANTIATE(double)
#undef XE_INSTANTIATE

Operand accumulatorFor(const Operand& destination) {
  return {.kind = Operand::Kind::Direct,
          .type = destination.type,
          .region = destination.region,
          .offset = static_cast<int32_t>(kAccumulators + destination.offset % model().registerBytes())};
}

void commit(Thread& thread, const Statement& statement, uint32_t mask, const Bits& bits) {
  writeBits(thread, statement.destination(), mask, bits);
  if (statement.writesAccumulator) writeBits(thread, accumulatorFor(statement.destination()), mask, bits);
  if (statement.condition == Condition::None) return;
  uint32_t flags = 0;
  withType(statement.destination().type, [&]<class T>(T) {
    for (unsigned lane = 0; lane < statement.lanes; ++lane) {
      const auto value = static_cast<double>(std::bit_cast<T>(static_cast<Storage<T>>(bits[lane])));
      flags |= uint32_t{holds(statement.condition, value, 0.0)} << lane;
    }
  });
  thread.setFlags(statement, mask, flags);
}

}  // namespace xe
