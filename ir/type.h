#pragma once

#include <cstdint>

namespace ferry::ir {

// Integers have no sign: operations do. SharedPointer exists only to hand shared memory to a helper.
enum class Scalar : uint8_t { Void, Bool, I8, I16, I32, I64, F16, F32, F64, SharedPointer };

// A vector (of 2, 4, 8 or 16 elements) only carries values: to and from memory, and helpers.
struct Type {
  Scalar scalar = Scalar::Void;
  uint8_t elements = 1;

  constexpr bool isInteger() const { return elements == 1 && scalar >= Scalar::I8 && scalar <= Scalar::I64; }
  constexpr bool isFloat() const { return elements == 1 && scalar >= Scalar::F16 && scalar <= Scalar::F64; }
  constexpr bool isVector() const { return elements > 1; }
  constexpr Type element() const { return {scalar}; }
  constexpr Type vector(unsigned count) const { return {scalar, static_cast<uint8_t>(count)}; }
  constexpr unsigned bits() const {
    constexpr uint8_t kBits[] = {0, 1, 8, 16, 32, 64, 16, 32, 64, 0};
    return kBits[static_cast<int>(scalar)] * elements;
  }
  constexpr unsigned bytes() const { return bits() / 8; }
  auto operator<=>(const Type&) const = default;
};

inline constexpr Type kVoid{Scalar::Void}, kBool{Scalar::Bool}, kSharedPointer{Scalar::SharedPointer};
inline constexpr Type kI8{Scalar::I8}, kI16{Scalar::I16}, kI32{Scalar::I32}, kI64{Scalar::I64};
inline constexpr Type kF16{Scalar::F16}, kF32{Scalar::F32}, kF64{Scalar::F64};

// 128 bits are two i64.
constexpr Type integerOfBits(unsigned bits) {
  return bits == 1 ? kBool : bits == 8 ? kI8 : bits == 16 ? kI16 : bits == 32 ? kI32 : kI64.vector(bits / 64);
}

}  // namespace ferry::ir
