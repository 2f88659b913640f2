// Floating-point idioms that both the instruction families and the passes build.
#pragma once

#include <cstdint>

#include "abi/floats.h"
#include "ir/builder.h"

namespace ferry::ir {

// The bit patterns of the special values of F16, F32 or F64.
struct FloatLayout {
  uint64_t sign, smallestNormal, infinity;

  constexpr explicit FloatLayout(Type type)
      : sign(uint64_t{1} << (type.bits() - 1)),
        smallestNormal(uint64_t{1} << (type == kF16   ? 10
                                       : type == kF32 ? 23
                                                      : 52)),
        infinity(sign - smallestNormal) {}
  constexpr uint64_t magnitude() const { return sign - 1; }
  constexpr uint64_t nan() const { return sign - 1; }  // NVIDIA's canonical one.
};

inline Value isNan(Builder& builder, Value a) { return builder.binary(Op::FUnordered, a, a); }

// A subnormal becomes the zero of its sign.
inline Value flushSubnormal(Builder& builder, Value a) {
  FloatLayout layout(a->type);
  Value magnitude = builder.unary(Op::FAbs, a);
  Value tiny = builder.binary(Op::FLt, magnitude, builder.constant(a->type, layout.smallestNormal));
  Value zero = builder.bitcast(a->type, builder.bitAnd(builder.asInteger(a), layout.sign));
  return builder.select(tiny, zero, a);
}

// As a helper's argument.
inline Value roundingArgument(Builder& builder, Rounding rounding) {
  static_assert(Rounding{kFerryTowardZero} == Rounding::TowardZero && Rounding{kFerryDown} == Rounding::Down &&
                Rounding{kFerryUp} == Rounding::Up);
  return builder.i32(static_cast<uint64_t>(rounding));
}

// An integer as F32 or F64, through a helper that rounds in any direction.
inline Value integerToFloat(Builder& builder, Type type, Value integer, bool isSigned, Rounding rounding) {
  std::vector arguments{builder.resize(kI64, integer, isSigned), builder.i32(isSigned),
                        roundingArgument(builder, rounding)};
  return type == kF32 ? builder.call("ferry_cvt_f32_integer", kF32, arguments)
                      : builder.call("ferry_cvt_f64_integer", kI64, arguments);
}

}  // namespace ferry::ir
