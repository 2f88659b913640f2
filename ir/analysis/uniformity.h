#pragma once

#include <cstdint>
#include <vector>

#include "ir/analysis/control_flow.h"
#include "ir/analysis/thread_values.h"

namespace ferry::ir {

// How far threads that run an instruction together may disagree. In a block that is launched as rows, a row counts as a
// warp.
enum class Divergence : uint8_t { Uniform, PerWarp, PerLane };

// It takes a plain load from one address to give one value, as it does in a program without data races.
class Uniformity {
 public:
  explicit Uniformity(const ControlFlow& control);

  // Of a value where `user` sees it: threads may have left the value's loop at different times.
  Divergence ofValue(Value value, uint32_t user) const;
  Divergence ofBranch(uint32_t block) const;
  // Whether threads that remain may disagree on running the block.
  Divergence ofBlock(uint32_t block) const { return blocks_[block]; }
  // Whether they may disagree on going round again.
  Divergence ofLoop(uint32_t loop) const { return loops_[loop]; }

 private:
  Divergence infer(const Instruction& instruction) const;
  bool sharesHighBits(Value value, uint32_t user, unsigned depth) const;

  const ControlFlow& control_;
  std::vector<Divergence> values_, blocks_, loops_;
  const ThreadValues tables_;
};

}  // namespace ferry::ir
