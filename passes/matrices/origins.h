// Finds the values that are better computed in a matrix unit's layout than in PTX's.
#pragma once

#include <optional>
#include <vector>

#include "passes/matrices/loads.h"

namespace ferry::ir::passes::matrices {

// Whether each lane computes it from its own operands alone, so that it can be done in any layout.
bool isElementwise(const Instruction& instruction);

// The pairs of operands of two instructions that are one operation on different values; or else nothing.
std::optional<std::vector<Pair>> pairOperands(Pair pair);

class Origins {
 public:
  Origins(const Editor& editor, const FragmentLoads& loads);

  // Whether it is a phi or elementwise, and follows from a product's result or from loads alone, so that in the unit's
  // layout it needs fewer conversions.
  bool belongsInUnit(Value value) const { return origins_[value->id] >= Origin::Loads; }
  // Phis in which a loop sums up products' results, after scaling them, say. No product reads these.
  const std::vector<Pair>& runningSums() const { return runningSums_; }

 private:
  enum class Origin : uint8_t { Other, Loads, Product };

  void findRunningSums();
  std::vector<bool> findNeededInPtxLayout() const;
  Origin infer(Value value, const FragmentLoads& loads) const;
  bool isInLoopOf(Value value, Value user) const;

  const Editor& editor_;
  std::vector<Origin> origins_;
  std::vector<Pair> runningSums_;
};

// The pairs of an accumulator, as indices of its elements: each has one column of a lane's upper and lower row.
inline constexpr std::array<unsigned, 2> kAccumulatorPairs[] = {{0, 2}, {1, 3}, {4, 6}, {5, 7}};

}  // namespace ferry::ir::passes::matrices
