// The extended math unit, and the macros for exact division and square root.
//
// A macro opens with math.invm or math.rsqtm, which gives an estimate, and refines that with madm, a fused multiply-add
// whose results have a wider exponent than their registers show. Zeros, infinities and NaNs take an early out: the
// first instruction gives their result, and sets a flag by which the rest is skipped.
#include <cfenv>
#include <cmath>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/isa/alu.h"

namespace xe {
namespace {

// The hardware's results are within a few units in the last place of these.
template <size_t kCount>
Opcodes::Binder function(auto compute) {
  return [compute](Instruction& instruction) {
    if (instruction.operands.size() == 3 && kCount == 1 && instruction.source(1).isNull())
      instruction.operands.pop_back();
    return bindLanes<kFloats, kCount>(instruction, [compute](auto... sources) { return compute(double{sources}...); });
  };
}

using Extended = long double;

template <class Real>
Lanes<Extended> readExtended(const Thread& thread, const Statement& statement, size_t index) {
  const Operand& operand = statement.source(index);
  Lanes<Real> plain;
  read(thread, operand, statement.lanes, plain);
  Lanes<Extended> values;
  for (unsigned lane = 0; lane < statement.lanes; ++lane) {
    values[lane] = operand.macroRegister ? thread.macroValues[*operand.macroRegister][statement.firstChannel + lane] *
                                               (operand.negate ? -1 : 1)
                                         : plain[lane];
  }
  return values;
}

template <class Real>
void writeExtended(Thread& thread, const Statement& statement, uint32_t mask, const Lanes<Extended>& values) {
  Lanes<Real> plain;
  for (unsigned lane = 0; lane < statement.lanes; ++lane) {
    plain[lane] = static_cast<Real>(values[lane]);
    if (const auto macro = statement.destination().macroRegister; macro && bit(mask, lane))
      thread.macroValues[*macro][statement.firstChannel + lane] = values[lane];
  }
  Bits bits;
  pack(thread, statement, plain, bits);
  writeBits(thread, statement.destination(), mask, bits);
}

// To Real's precision, whatever the exponent.
template <class Real>
Extended roundFraction(Extended value) {
  int exponent = 0;
  const auto fraction = static_cast<Real>(std::frexp(value, &exponent));
  return std::ldexp(Extended{fraction}, exponent);
}

// Rounding to odd keeps in the last bit whether anything was lost, so that rounding again is the same as rounding once.
Extended fuseToOdd(Extended addend, Extended a, Extended b) {
  std::fesetround(FE_TOWARDZERO);
  std::feclearexcept(FE_INEXACT);
  Extended result = std::fma(a, b, addend);
  uint64_t fraction = 0;
  std::memcpy(&fraction, &result, sizeof fraction);
  fraction |= std::fetestexcept(FE_INEXACT) != 0;
  std::memcpy(&result, &fraction, sizeof fraction);
  return result;
}

template <class Real>
Extended fuse(const Thread& thread, Extended addend, Extended a, Extended b, bool keepsExponent) {
  const auto fits = [](Extended value) { return static_cast<Real>(value) == value; };
  if (fits(addend) && fits(a) && fits(b)) {
    const Real result = std::fma(static_cast<Real>(a), static_cast<Real>(b), static_cast<Real>(addend));
    if (!keepsExponent || std::isnormal(result) || (result == 0 && a * b == -addend)) return result;
  }
  constexpr int kModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const Extended odd = fuseToOdd(addend, a, b);
  std::fesetround(kModes[thread.get(kControl) >> Control::kRoundingShift & 3]);
  const Extended result = keepsExponent ? roundFraction<Real>(odd) : static_cast<Real>(odd);
  std::fesetround(FE_TONEAREST);
  thread.resume();
  return result;
}

Action bindMacroStep(Instruction& instruction) {
  prepareAlu(instruction, 3);
  return inDomain<kFloats>(instruction, [&]<class Real>(Real) -> Action {
    return [&instruction](Thread& thread) {
      const auto addend = readExtended<Real>(thread, instruction, 0), a = readExtended<Real>(thread, instruction, 1),
                 b = readExtended<Real>(thread, instruction, 2);
      const bool keepsExponent = instruction.destination().macroRegister.has_value();
      const uint32_t mask = thread.executing(instruction);
      Lanes<Extended> results{};
      for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
        if (bit(mask, lane)) results[lane] = fuse<Real>(thread, addend[lane], a[lane], b[lane], keepsExponent);
      }
      writeExtended<Real>(thread, instruction, mask, results);
    };
  });
}

struct Opening {
  Extended value;
  bool isFinal;
};

bool isOrdinary(Extended value) { return std::isfinite(value) && value != 0; }

// The estimate is rounded only once. For a divisor of all ones, the refinement cannot mend one that is too low.
template <class Real>
Opening openDivision(Extended a, Extended b) {
  if (!isOrdinary(a) || !isOrdinary(b)) return {a / b, true};
  int exponent = 0;
  const Real estimate = 1 / static_cast<Real>(std::frexp(b, &exponent));
  return {std::ldexp(Extended{estimate}, -exponent), false};
}

template <class Real>
Opening openSquareRoot(Extended a) {
  return isOrdinary(a) && a > 0 ? Opening{roundFraction<Real>(1 / std::sqrt(a)), false} : Opening{std::sqrt(a), true};
}

// Of a division if it has two sources, and else of a square root.
template <size_t kCount>
Action bindOpening(Instruction& instruction) {
  prepareAlu(instruction, kCount);
  return inDomain<kFloats>(instruction, [&]<class Real>(Real) -> Action {
    return [&instruction](Thread& thread) {
      const auto a = readExtended<Real>(thread, instruction, 0),
                 b = readExtended<Real>(thread, instruction, kCount - 1);
      Lanes<Extended> results;
      uint32_t earlyOuts = 0;
      for (unsigned lane = 0; lane < instruction.lanes; ++lane) {
        const auto [value, isFinal] =
            kCount == 2 ? openDivision<Real>(a[lane], b[lane]) : openSquareRoot<Real>(a[lane]);
        results[lane] = value;
        earlyOuts |= uint32_t{isFinal} << lane;
      }
      const uint32_t mask = thread.executing(instruction);
      writeExtended<Real>(thread, instruction, mask, results);
      if (instruction.condition == Condition::EarlyOut) thread.setFlags(instruction, mask, earlyOuts);
    };
  });
}

}  // namespace

void addMath(Opcodes& table) {
  table.add("math.inv", function<1>([](double a) { return 1 / a; }));
  table.add("math.sqt", function<1>([](double a) { return std::sqrt(a); }));
  table.add("math.rsqt", function<1>([](double a) { return 1 / std::sqrt(a); }));
  table.add("math.exp", function<1>([](double a) { return std::exp2(a); }));
  table.add("math.log", function<1>([](double a) { return std::log2(a); }));
  table.add("math.sin", function<1>([](double a) { return std::sin(a); }));
  table.add("math.cos", function<1>([](double a) { return std::cos(a); }));
  table.add("math.invm", bindOpening<2>);
  table.add("math.rsqtm", bindOpening<1>);
  table.add("madm", bindMacroStep);
}

}  // namespace xe
