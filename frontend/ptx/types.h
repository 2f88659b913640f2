#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.h"

namespace ferry::frontend::ptx {

// One of PTX's types, such as .u32 or .bf16x2.
struct Type {
  enum class Kind : uint8_t { Bits, Unsigned, Signed, Float, Predicate };

  std::string_view name;  // Without the dot.
  Kind kind = Kind::Bits;
  uint8_t bits = 0;
  // How the IR holds it. Only f16, f32 and f64 are floats there; pairs and the other formats are integers.
  ir::Type held;

  bool isSigned() const { return kind == Kind::Signed; }
  bool isFloat() const { return kind == Kind::Float; }
  unsigned bytes() const { return bits / 8; }
  bool operator==(std::string_view other) const { return name == other; }
};

// Null if `name` is not a type. Equal names give equal pointers.
const Type* findType(std::string_view name);

}  // namespace ferry::frontend::ptx
