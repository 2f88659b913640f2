// What the floating-point families share: formats, pairs, and the modifiers .ftz, .sat, .relu and the roundings.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "frontend/instructions/lowering.h"
#include "ir/floats.h"

namespace ferry::frontend {

// Of .rn to .rp, or .rni to .rpi. To nearest if there is none.
ir::Rounding roundingOf(const Lowering& in);

// An instruction's arithmetic on the elements of one type: f16, bf16, f32, a pair of any of those, or f64.
class Reals {
 public:
  Reals(Lowering& in, const ptx::Type& type);

  Lowering& in() const { return in_; }
  unsigned count() const { return count_; }
  bool isBfloat() const { return isBfloat_; }
  // The type in which an element is computed. That of bf16 is F32.
  ir::Type held() const { return held_; }
  ir::Value number(double value) const { return in_.real(held_, value); }

  ir::Value source(unsigned operand, unsigned element = 0) const { return decode(in_.source(operand), element); }
  ir::Value decode(ir::Value bits, unsigned element) const;
  // Rounds a sum or a product to bf16, if that is the format. f32 is so much wider that rounding twice does no harm.
  ir::Value roundToFormat(ir::Value value) const;
  ir::Value widenToSingle(ir::Value value) const;  // If it is F16.
  // The bits of a result. One of bf16 must be exact.
  ir::Value encode(ir::Value value) const;

  // These honour .ftz.
  ir::Value apply(ir::Op op, std::vector<ir::Value> operands) const;
  // In the instruction's rounding mode. The IR rounds only to nearest, so the others go to the helper `stem`.
  ir::Value rounded(ir::Op op, std::string_view stem, std::vector<ir::Value> operands) const;
  ir::Value roundToIntegral(ir::Value a) const;
  // Calls the helper ferry_STEM_f16, _f32 or _f64; the last takes and gives bits.
  ir::Value call(std::string_view stem, std::vector<ir::Value> arguments) const;
  // For any other operation, whose F32 operands and result flush.
  ir::Value append(ir::Instruction instruction) const;

  ir::Value saturate(ir::Value a) const;  // If there is .sat.
  ir::Value rectify(ir::Value a) const;   // If there is .relu.

 private:
  Lowering& in_;
  unsigned count_;
  bool isBfloat_;
  ir::Type held_;
  bool flushes_;
};

// Lowers an instruction whose operands all have its type, from what it does to one element of each source.
void lowerElements(Lowering& in, const std::function<ir::Value(const Reals&, std::vector<ir::Value>)>& compute);

}  // namespace ferry::frontend
