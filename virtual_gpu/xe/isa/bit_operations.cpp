// Logic, shifts, counts and fields.
#include <bit>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/isa/alu.h"

namespace xe {
namespace {

unsigned widthOf(const Operand& operand) { return 8 * bytesOf(operand.type); }

// A shift is done in 32 bits, or in 64 if an operand has them, and takes its count modulo that.
unsigned shiftWidth(const Instruction& instruction) {
  instruction.expectOperands(3);
  return std::max({32U, widthOf(instruction.destination()), widthOf(instruction.source(0))});
}

Action bindShiftLeft(Instruction& instruction) {
  const unsigned last = shiftWidth(instruction) - 1;
  return bindLanes<kIntegers, 2>(instruction, [=](auto a, auto count) { return a << (count & last); });
}

template <bool kArithmetic>
Action bindShiftRight(Instruction& instruction) {
  const unsigned last = shiftWidth(instruction) - 1, unused = widthOf(instruction.source(0)) == 64 ? 0 : 32;
  using Word = std::conditional_t<kArithmetic, int64_t, uint64_t>;
  return bindLanes<kIntegers, 2>(instruction, [=](auto a, auto count) {
    return static_cast<Word>(static_cast<uint64_t>(a) << unused) >> unused >> (count & last);
  });
}

template <bool kLeft>
Action bindRotate(Instruction& instruction) {
  instruction.expectOperands(3);
  const unsigned width = widthOf(instruction.source(0));
  return bindLanes<kIntegers, 2>(instruction, [=](auto a, auto count) {
    const uint64_t bits = static_cast<uint64_t>(a) & lowBits(width);
    const unsigned left = (kLeft ? count : -count) & (width - 1);
    return left ? bits << left | bits >> (width - left) : bits;
  });
}

// Its function is a truth table, indexed by a bit of each source, with the first the lowest.
Action bindBooleanFunction(Instruction& instruction) {
  const auto table = static_cast<uint32_t>(std::strtoul(instruction.function.c_str(), nullptr, 16));
  return bindLanes<kIntegers, 3>(instruction, [=]<class Value>(Value a, Value b, Value c) {
    Value result = 0;
    for (unsigned row = 0; row < 8; ++row)
      result |= -Value{bit(table, row)} & (bit(row, 0) ? a : ~a) & (bit(row, 1) ? b : ~b) & (bit(row, 2) ? c : ~c);
    return result;
  });
}

Action bindPopulationCount(Instruction& instruction) {
  instruction.expectOperands(2);
  const uint64_t used = lowBits(widthOf(instruction.source(0)));
  return bindLanes<kIntegers, 1>(instruction, [=](auto a) { return std::popcount(static_cast<uint64_t>(a) & used); });
}

// The width comes first, then the offset. A field that runs past bit 31 ends there.
Action bindExtract(Instruction& instruction) {
  instruction.expectOperands(4);
  const bool extendsSign = isSigned(instruction.destination().type);
  return bindLanes<kIntegers, 3>(instruction, [=](auto width, auto offset, auto a) -> int64_t {
    const unsigned first = offset & 31, count = std::min<unsigned>(width & 31, 32 - first);
    const uint64_t bits = static_cast<uint32_t>(a) >> first & lowBits(count);
    return extendsSign && count ? signExtend(bits, count) : static_cast<int64_t>(bits);
  });
}

// Searches give -1 when there is no such bit. Of a negative number, fbh finds the first 0.
int32_t firstFromTop(Wide a) {
  const auto bits = static_cast<uint32_t>(a < 0 ? ~a : a);
  return bits ? std::countl_zero(bits) : -1;
}

int32_t firstFromBottom(uint32_t a) { return a ? std::countr_zero(a) : -1; }

uint32_t maskOfField(uint32_t width, uint32_t offset) { return lowBits(width & 31) << (offset & 31); }

uint32_t insertField(uint32_t mask, uint32_t inserted, uint32_t into) {
  return (inserted << std::countr_zero(mask) % 32 & mask) | (into & ~mask);
}

template <size_t kCount, auto function>
Opcodes::Binder onWords() {
  return lanewise<kIntegers, kCount>([](auto... sources) { return function(sources...); });
}

}  // namespace

void addBitOperations(Opcodes& table) {
  table.add("not", lanewise<kIntegers, 1>(std::bit_not()));
  table.add("and", lanewise<kIntegers, 2>(std::bit_and()));
  table.add("or", lanewise<kIntegers, 2>(std::bit_or()));
  table.add("xor", lanewise<kIntegers, 2>(std::bit_xor()));
  table.add("bfn.", bindBooleanFunction);

  table.add("shl", bindShiftLeft);
  table.add("shr", bindShiftRight<false>);
  table.add("asr", bindShiftRight<true>);
  table.add("rol", bindRotate<true>);
  table.add("ror", bindRotate<false>);

  table.add("cbit", bindPopulationCount);
  table.add("lzd", onWords<1, std::countl_zero<uint32_t>>());
  table.add("fbh", onWords<1, firstFromTop>());
  table.add("fbl", onWords<1, firstFromBottom>());
  table.add("bfrev", lanewise<kIntegers, 1>([](auto a) { return __builtin_bitreverse32(a); }));
  table.add("bfe", bindExtract);
  table.add("bfi1", onWords<2, maskOfField>());
  table.add("bfi2", onWords<3, insertField>());
}

}  // namespace xe
