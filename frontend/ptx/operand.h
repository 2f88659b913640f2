#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "frontend/ptx/types.h"

namespace ferry::frontend::ptx {

inline constexpr uint32_t kMaxElements = 4;  // Of a vector.

// An operand as it was written, with its names resolved.
struct Operand {
  enum class Kind : uint8_t {
    Register,  // The function's register `index`, plus `value`. A vector register becomes a Vector of its elements.
    Special,   // ptx::Special(index) on `axis`, plus `value`.
    Integer,   // `value`
    Float32,   // `value` has the bits.
    Float64,
    Variable,  // Module::variables[index], plus `value` bytes. In a[r], the register is its one part.
    Slot,      // Likewise for Body::slots[index], a parameter or a local variable.
    Function,  // Module::functions[index]
    Label,     // Body::labels[index]
    Sink,      // _
    Vector,    // {a, b}
    Pair,      // a|b
    List,      // (a, b)
    Address,   // [a+value], or a texture's [a, b, ...]. A plain number is an Integer part.
  };

  Kind kind = Kind::Sink;
  bool inverted = false;  // !p
  bool negated = false;   // -r
  // A register that all functions share: element `index % kMaxElements` of Module::variables[index / kMaxElements].
  bool atModuleScope = false;
  uint8_t axis = 0;
  uint32_t index = 0;
  uint64_t value = 0;
  const Type* type = nullptr;  // A register's or a variable's.
  std::string_view text;       // Its place in the source.
  std::string_view suffix;     // After a scalar register's dot, such as a video instruction's "b0".
  std::vector<Operand> parts;
};

}  // namespace ferry::frontend::ptx
