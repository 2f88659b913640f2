#pragma once

#include <cstdint>
#include <vector>

#include "frontend/analysis/control.h"
#include "frontend/analysis/thread_tables.h"

namespace ferry::ir {

// How far threads that run an instruction together may disagree. In a block that is launched as rows, a row counts as a
// warp.
enum class Variation : uint8_t { None, ByWarp, ByLane };

// It takes a plain load from one address to give one value, as it does in a program without data races.
class Uniformity {
 public:
  explicit Uniformity(const ControlFacts& control);

  // Of a value where `user` sees it: threads may have left the value's loop at different times.
  Variation ofValue(Value value, uint32_t user) const;
  Variation ofBranch(uint32_t block) const;
  // Whether threads that remain may disagree on running the block.
  Variation ofBlock(uint32_t block) const { return blocks_[block]; }
  // Whether they may disagree on going round again.
  Variation ofLoop(uint32_t loop) const { return loops_[loop]; }

 private:
  Variation infer(const Instruction& instruction) const;
  bool sharesHighBits(Value value, uint32_t user, unsigned depth) const;

  const ControlFacts& control_;
  std::vector<Variation> values_, blocks_, loops_;
  const ThreadTables tables_;
};

}  // namespace ferry::ir
