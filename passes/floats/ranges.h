#pragma once

#include <limits>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// What is known of a floating-point value.
struct FloatRange {
  double most = std::numeric_limits<double>::infinity();  // A bound on its magnitude, unless it is a NaN.
  bool mayBeNan = true;

  bool isBelow(double limit) const { return !mayBeNan && most < limit; }
};

// Range analysis: bounds the F32 and F64 values that come from constants, integers and clamps, whether or not products
// are fused.
class FloatRanges {
 public:
  explicit FloatRanges(const Function& function);

  FloatRange of(Value value) const;

 private:
  FloatRange infer(const Function& function, const Instruction& instruction) const;

  std::vector<FloatRange> values_;
};

// Of an F32 or F64 constant.
double realOf(Value constant);

}  // namespace ferry::ir::passes
