#pragma once

#include <cstdint>
#include <type_traits>

#include "virtual_gpu/rdna/isa/numbers.h"

namespace rdna {

constexpr unsigned kVectorRegisters = 256;

// Places in the scalar register file. Up to kExecHigh they are the ISA's operand numbers.
enum ScalarRegister : uint16_t {
  kGeneralScalarRegisters = 106,
  kVcc = 106,
  kVccHigh = 107,
  kTrap = 108,  // ttmp0 to ttmp15.
  kM0 = 125,
  kExec = 126,
  kExecHigh = 127,
  kScc = 128,
  kDiscarded = 129,  // Takes what is written to `null`: up to 16 words.
  kScalarRegisters = kDiscarded + 16,
};

// How an instruction reads an operand, which decides what a constant means.
enum class Type : uint8_t { None, Flag, B16, F16, BF16, B32, F32, U64, I64, F64 };

constexpr bool is16Bit(Type type) { return type >= Type::B16 && type <= Type::BF16; }
constexpr unsigned wordsOf(Type type) { return type >= Type::U64 ? 2 : 1; }

template <class T>
constexpr Type kTypeOf = std::is_same_v<T, bool>      ? Type::Flag
                         : std::is_same_v<T, Half>    ? Type::F16
                         : std::is_same_v<T, Bfloat>  ? Type::BF16
                         : std::is_same_v<T, float>   ? Type::F32
                         : std::is_same_v<T, double>  ? Type::F64
                         : std::is_same_v<T, int64_t> ? Type::I64
                         : sizeof(T) == 8             ? Type::U64
                         : sizeof(T) == 4             ? Type::B32
                                                      : Type::B16;

template <class T>
constexpr Type kTypeOf<WithFlag<T>> = kTypeOf<T>;

template <class T>
constexpr bool kSetsFlag = std::is_same_v<T, bool>;

template <class T>
constexpr bool kSetsFlag<WithFlag<T>> = true;

struct Operand {
  enum class Kind : uint8_t { Constant, Scalar, Vector };
  // The text names half of a vector register as v1.l or v1.h.
  enum class Part : uint8_t { Whole, Low, High };

  Kind kind = Kind::Constant;
  uint8_t words = 1;
  uint16_t index = 0;
  bool absolute = false;
  bool negate = false;
  bool signExtends = false;  // The field that SDWA selects.
  Part part = Part::Whole;
  uint64_t bits = 0;

  static Operand scalar(uint16_t index) { return {.kind = Kind::Scalar, .index = index}; }
  static Operand constant(uint64_t bits) { return {.bits = bits}; }
  bool isVector() const { return kind == Kind::Vector; }
  // Whether a 16-bit value is in the high half. A register that names its half overrides op_sel.
  bool usesHighHalf(bool opSel) const { return part == Part::Whole ? opSel : part == Part::High; }
};

}  // namespace rdna
