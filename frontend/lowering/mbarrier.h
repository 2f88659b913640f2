// An mbarrier: a split barrier in 64 bits of shared memory. A phase ends when no arrival and no byte is pending.
#pragma once

#include "ir/builder.h"

namespace ferry::frontend {

class Mbarrier {
 public:
  // The address may be generic.
  Mbarrier(ir::Builder& builder, ir::Value address, int32_t offset = 0);

  // Each is an i32, or null for none.
  struct Change {
    ir::Value arrivals = nullptr;
    ir::Value leavers = nullptr;       // Later phases expect so many fewer.
    ir::Value pendingBytes = nullptr;  // Positive when they are expected, and negative when they have come.
  };

  void initialise(ir::Value arrivals);
  // Both return the state before. The second makes its change from that state.
  ir::Value apply(const Change& change);
  ir::Value apply(const std::function<Change(ir::Value state)>& changeFor);
  // Whether the current phase has another parity, so that the one with this parity has ended.
  ir::Value hasEnded(ir::Value parity);

  static ir::Value parityOf(ir::Builder& builder, ir::Value state);
  static ir::Value pendingArrivalsOf(ir::Builder& builder, ir::Value state);

 private:
  ir::Access access(ir::Order order) const;

  ir::Builder& builder_;
  ir::Value address_;
  int32_t offset_;
};

}  // namespace ferry::frontend
