#pragma once

#include <cstdint>
#include <vector>

#include "ir/analysis/control_flow.h"
#include "ir/analysis/thread_values.h"

namespace ferry::ir {

// How far the threads of a block that run an instruction together may disagree. In a block that is launched as rows, a
// row counts as a warp.
enum class Divergence : uint8_t { Uniform, PerWarp, PerLane };

// Divergence analysis. Everything starts uniform, and divergence spreads from the thread's index and from what threads
// exchange, along data dependences and sync dependences, to a fixed point.
//
// PTX gives a data race no meaning, so a weak load from one address gives all threads one value, unless they take
// turns at it. They can do that only by waiting for each other, as they do for a lock. So such a load is divergent from
// a spin loop on, up to the next barrier, and from there only as far as threads disagree on reaching that.
//
// Its answers are for the function as it was analysed, and stay valid while a pass changes that.
class Uniformity {
 public:
  explicit Uniformity(const ControlFlow& control);

  // Of a value as the block `user` sees it. That includes temporal divergence: threads may have left the value's loop
  // at different iterations.
  Divergence ofValue(Value value, uint32_t user) const;
  Divergence ofBranch(uint32_t block) const { return blocks_[block].branch; }
  // How far the threads that have taken no early exit may disagree on running the block.
  Divergence ofBlock(uint32_t block) const { return blocks_[block].control; }
  // How far they may disagree on running another iteration.
  Divergence ofLoop(uint32_t loop) const { return blocks_[loop].iteration; }
  // Whether all 32 lanes of a warp run the block if any does: none is elsewhere, has exited, or is beyond the block.
  bool hasWholeWarps(uint32_t block) const;

 private:
  // How far threads that come to a block may disagree...
  struct BlockState {
    Divergence control{};    // on running it,
    Divergence branch{};     // on where to go from it,
    Divergence iteration{};  // on going round the loop that it heads,
    Divergence exits{};      // on having taken an early exit,
    Divergence turns{};      // and on what memory holds, between a spin loop and the next barrier.
  };

  void raise(Divergence& divergence, Divergence to);
  void update(const Block& block);
  Divergence infer(const Instruction& instruction, Divergence turns) const;
  bool sharesHighBits(Value value, uint32_t user, unsigned depth) const;

  const ControlFlow& control_;
  const ThreadValues threadValues_;
  std::vector<Divergence> values_;
  std::vector<BlockState> blocks_;
  NodeLists latchBranches_;  // By header: the branches within its loop that decide on another iteration.
  std::vector<bool> spins_;  // By header.
  bool changed_ = true;
};

}  // namespace ferry::ir
