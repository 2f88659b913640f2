// Sums, products and rounding, of integers and floats.
#include <cmath>

#include "virtual_gpu/xe/isa/alu.h"

namespace xe {
namespace {

// The addend comes first.
constexpr auto kMultiplyAdd = []<class Value>(Value a, Value b, Value c) {
  if constexpr (std::is_floating_point_v<Value>)
    return std::fma(b, c, a);
  else
    return a + b * c;
};

Action bindMultiplyAccumulate(Instruction& instruction) {
  instruction.expectOperands(3);
  instruction.operands.insert(instruction.operands.begin() + 1, accumulatorFor(instruction.destination()));
  return bindLanes<kNumbers, 3>(instruction, kMultiplyAdd);
}

struct TwoWords {
  uint32_t result, accumulated;
};

// For the instructions of 32 bits that leave a second result in the accumulator.
Action bindWithAccumulator(Instruction& instruction, TwoWords (*compute)(Wide, Wide)) {
  prepareAlu(instruction, 2);
  return [&instruction, compute](Thread& thread) {
    const Sources<int64_t, 2> sources(thread, instruction);
    Bits results, accumulated;
    for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
      const TwoWords words = compute(sources[0][lane], sources[1][lane]);
      results[lane] = words.result;
      accumulated[lane] = words.accumulated;
    }
    const uint32_t mask = thread.executing(instruction);
    commit(thread, instruction, mask, results);
    writeBits(thread, accumulatorFor(instruction.destination()), mask, accumulated);
  };
}

TwoWords addWithCarry(Wide a, Wide b) {
  const uint64_t sum = uint64_t{static_cast<uint32_t>(a)} + static_cast<uint32_t>(b);
  return {static_cast<uint32_t>(sum), static_cast<uint32_t>(sum >> 32)};
}

TwoWords subtractWithBorrow(Wide a, Wide b) {
  return {static_cast<uint32_t>(a - b), static_cast<uint32_t>(a) < static_cast<uint32_t>(b)};
}

TwoWords highAndLow(Wide a, Wide b) { return {static_cast<uint32_t>(a * b >> 32), static_cast<uint32_t>(a * b)}; }

// The multiplier takes 32 bits by 16. So a mul leaves part of a product in the accumulator, and mach or macl adds the
// rest. Here they make all of it. Xe-HPG writes macl as a mach that does not write the accumulator.
Action bindLowProduct(Instruction& instruction) { return bindLanes<kIntegers, 2>(instruction, std::multiplies()); }

Action bindHighProduct(Instruction& instruction) {
  const bool isLow = !model().isXe2() && !instruction.writesAccumulator;
  return isLow ? bindLowProduct(instruction) : bindWithAccumulator(instruction, highAndLow);
}

Action bindDotProduct(Instruction& instruction) {
  instruction.expectOperands(4);
  const bool firstIsSigned = isSigned(instruction.source(1).type),
             secondIsSigned = isSigned(instruction.source(2).type);
  return bindLanes<kIntegers, 3>(instruction, [=](auto sum, auto a, auto b) {
    const auto byte = [](auto word, int shift, bool isSigned) -> int {
      return isSigned ? static_cast<int8_t>(word >> shift) : static_cast<uint8_t>(word >> shift);
    };
    for (int shift = 0; shift < 32; shift += 8) sum += byte(a, shift, firstIsSigned) * byte(b, shift, secondIsSigned);
    return sum;
  });
}

}  // namespace

void addArithmetic(Opcodes& table) {
  table.add("add", lanewise<kNumbers, 2>(std::plus()));
  table.add("mul", lanewise<kNumbers, 2>(std::multiplies()));
  table.add("mad", lanewise<kNumbers, 3>(kMultiplyAdd));
  table.add("mac", bindMultiplyAccumulate);

  table.add("add3", lanewise<kIntegers, 3>([](auto a, auto b, auto c) { return a + b + c; }));
  table.add("avg", lanewise<kIntegers, 2>([](auto a, auto b) { return (a + b + 1) >> 1; }));
  table.add("addc", [](Instruction& instruction) { return bindWithAccumulator(instruction, addWithCarry); });
  table.add("subb", [](Instruction& instruction) { return bindWithAccumulator(instruction, subtractWithBorrow); });
  table.add("mach", bindHighProduct);
  table.add("macl", bindLowProduct);
  table.add("dp4a", bindDotProduct);

  table.add("rndd", lanewise<kFloats, 1>([](auto a) { return std::floor(a); }));
  table.add("rndu", lanewise<kFloats, 1>([](auto a) { return std::ceil(a); }));
  table.add("rndz", lanewise<kFloats, 1>([](auto a) { return std::trunc(a); }));
  table.add("rnde", lanewise<kFloats, 1>([](auto a) { return __builtin_elementwise_roundeven(a); }));
  table.add("frc", lanewise<kFloats, 1>([](auto a) { return a - std::floor(a); }));
}

}  // namespace xe
