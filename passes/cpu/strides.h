#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// An integer as `base + stride * x`, where x is the thread's place in its row (Function::rowLength), or in its block if
// that is launched flat. Any value is its own base with a stride of 0. A base need not be the same in all threads.
struct Strided {
  int64_t stride = 0;
  unsigned zeros = 0;  // So many of the base's low bits are zero.

  bool operator==(const Strided&) const = default;
};

// Affine analysis of integers along a row. Its results hold in wrapping arithmetic, so an extension keeps a stride only
// if the low bits of the base prove that no row can wrap.
class Strides {
 public:
  explicit Strides(const Function& function);

  Strided of(Value value) const;
  // Whether the instruction gives the same result for the base of this operand as for the operand.
  bool needsOnlyBase(const Instruction& instruction, unsigned operand) const;

 private:
  bool sweep();
  Strided infer(const Instruction& instruction) const;
  Strided merge(const Instruction& phi, bool withBackEdges) const;
  unsigned zerosOf(Value value) const;
  // If x only fills low bits that are zero in the base: the mask of those that it may set. Otherwise 0.
  uint64_t laneBitsOf(Value value) const;

  const Function& function_;
  std::vector<Strided> values_;
  std::vector<std::optional<Strided>> limits_;  // For a loop's phi: the most that its back edges allow.
};

}  // namespace ferry::ir::passes
