// Gives a lane the shared address that another lane of its warp has, at as little cost as may be.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "ir/analysis/thread_values.h"
#include "passes/matrices/editor.h"
#include "passes/matrices/layout.h"

namespace ferry::ir::passes::matrices {

struct Address {
  Value base;
  uint32_t offset;
};

// An address is taken apart into a sum. The terms that a warp agrees on stay as they are. Those that depend only on the
// thread's index are computed again for the other lane, once, where the kernel starts. Only the rest need a shuffle.
class LaneAddresses {
 public:
  // What one lane wants: `address` as `lane` has it, plus `offset`.
  struct Source {
    Value address;
    uint32_t lane, offset;
  };
  using Sources = std::array<Source, abi::kWarpSize>;

  explicit LaneAddresses(Editor& editor);

  // Addresses that differ by a constant in every thread get equal bases.
  Address gather(const Sources& sources, Point use);

 private:
  struct ById {
    bool operator()(Value a, Value b) const { return a->id < b->id; }
  };
  using Terms = std::map<Value, uint32_t, ById>;  // With their coefficients.
  // Modulo 2^32, so its terms may have 64 bits.
  struct Sum {
    Terms terms;
    uint32_t constant = 0;
  };
  // A sum's terms by kind.
  struct Parts {
    Terms ofThread, others;
    uint32_t constant;
  };
  using PartsByLane = std::array<const Parts*, abi::kWarpSize>;

  Sum sumOf(Value value) const;
  Sum combine(Value value);
  bool stepsUniformly(Value phi) const;
  Parts partsOf(Value address) const;

  Value laneValue(const LaneTable& table);
  Value inLane(Value ofThread, Value lane);
  Value chooseByLane(const PartsByLane& parts, Terms Parts::* kind, Point point,
                     const std::function<Value(Value term)>& termValue);
  Address partOfThread(const Sources& sources, const PartsByLane& parts, Value lane);
  Value otherTerm(Value term, Value lane, Point use);

  Editor& editor_;
  const ThreadValues threadValues_;
  std::map<Value, Sum> sums_;
  std::map<LaneTable, Value> laneValues_;
  std::map<std::pair<Value, Value>, Value> recomputed_, shuffled_;  // By value and lane.
  std::set<Value> distances_;                                       // That pointers have gone in uniform steps.
  std::map<std::vector<uint32_t>, Value> tables_;                   // By what each thread has, the least of which is 0.
};

}  // namespace ferry::ir::passes::matrices
