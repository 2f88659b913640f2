#include "frontend/ptx/types.h"

#include <algorithm>

namespace ferry::frontend::ptx {

const Type* findType(std::string_view name) {
  using enum Type::Kind;
  using namespace ir;
  // Formats narrower than a byte travel packed in 32-bit registers.
  static constexpr Type kTypes[] = {
      {"b32", Bits, 32, kI32},
      {"u32", Unsigned, 32, kI32},
      {"s32", Signed, 32, kI32},
      {"b64", Bits, 64, kI64},
      {"u64", Unsigned, 64, kI64},
      {"s64", Signed, 64, kI64},
      {"b16", Bits, 16, kI16},
      {"u16", Unsigned, 16, kI16},
      {"s16", Signed, 16, kI16},
      {"b8", Bits, 8, kI8},
      {"u8", Unsigned, 8, kI8},
      {"s8", Signed, 8, kI8},
      {"f32", Float, 32, kF32},
      {"f64", Float, 64, kF64},
      {"f16", Float, 16, kF16},
      {"pred", Predicate, 1, kBool},
      {"b128", Bits, 128, kI64.vector(2)},
      {"f16x2", Float, 32, kI32},
      {"bf16", Float, 16, kI16},
      {"bf16x2", Float, 32, kI32},
      {"tf32", Float, 32, kI32},
      {"e4m3", Float, 8, kI8},
      {"e5m2", Float, 8, kI8},
      {"e4m3x2", Float, 16, kI16},
      {"e5m2x2", Float, 16, kI16},
      {"f32x2", Float, 64, kI64},
      {"u16x2", Unsigned, 32, kI32},
      {"s16x2", Signed, 32, kI32},
      {"e2m1x2", Float, 8, kI8},
      {"e2m3x2", Float, 16, kI16},
      {"e3m2x2", Float, 16, kI16},
      {"ue8m0x2", Float, 16, kI16},
      {"u4", Unsigned, 4, kI32},
      {"s4", Signed, 4, kI32},
      {"u2", Unsigned, 2, kI32},
      {"s2", Signed, 2, kI32},
      {"b1", Bits, 1, kI32},
  };
  const Type* found = std::ranges::find(kTypes, name, &Type::name);
  return found == std::end(kTypes) ? nullptr : found;
}

}  // namespace ferry::frontend::ptx
