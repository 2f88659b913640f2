#pragma once

#include <functional>

#include "abi/target.h"
#include "ir/analysis/uniformity.h"
#include "passes/intel_gpu/live_intervals.h"
#include "support/numbers.h"

namespace ferry::ir::passes {

// An estimate of register pressure.
class Pressure {
 public:
  // In instructions. A use is far if it comes more than this after its value.
  static constexpr uint32_t kWindow = 64;

  Pressure(const Function& function, const abi::Target& target)
      : control_(function),
        uniformity_(control_),
        intervals_(function, control_.loops()),
        registers_(target.tuning.registersPerThread) {}

  const ControlFlow& control() const { return control_; }
  uint32_t windowOf(Value instruction) const { return intervals_.placeOf(instruction) / kWindow; }
  bool isFar(Value value, Value user) const { return intervals_.placeOf(user) > intervals_.placeOf(value) + kWindow; }
  bool isDivergent(Value value) const {
    return value->block && uniformity_.ofValue(value, value->block->id) != Divergence::Uniform;
  }

  // Whether the kernel needs no spills, if each value takes `weightOf` times its size. A uniform value takes next to
  // nothing, as does a Bool.
  bool fits(const std::function<uint32_t(Value)>& weightOf) const {
    const uint32_t peak = intervals_.peak([&](Value value) {
      return isDivergent(value) && value->type != kBool ? weightOf(value) * divideRoundingUp(value->type.bits(), 32)
                                                        : 0;
    });
    return peak <= registers_ - registers_ / 4;  // The compiler needs some for addresses, and for loads that it hoists.
  }

 private:
  const ControlFlow control_;
  const Uniformity uniformity_;
  const LiveIntervals intervals_;
  uint32_t registers_;
};

}  // namespace ferry::ir::passes
