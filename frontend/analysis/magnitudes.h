#pragma once

#include <limits>
#include <vector>

#include "frontend/ir/function.h"

namespace ferry::ir {

// What is known of a floating-point value.
struct Magnitude {
  double most = std::numeric_limits<double>::infinity();  // Unless it is a NaN.
  bool mayBeNan = true;

  bool isBelow(double limit) const { return !mayBeNan && most < limit; }
};

// Bounds the F32 and F64 values that come from constants, integers and clamps, whether or not products are fused.
class Magnitudes {
 public:
  explicit Magnitudes(const Function& function);

  Magnitude of(Value value) const;

 private:
  Magnitude infer(const Function& function, const Instruction& instruction) const;

  std::vector<Magnitude> values_;
};

// Of an F32 or F64 constant.
double realOf(Value constant);

}  // namespace ferry::ir
