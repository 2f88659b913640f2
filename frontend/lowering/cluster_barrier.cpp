#include "frontend/lowering/cluster_barrier.h"

#include "frontend/lowering/mbarrier.h"
#include "support/numbers.h"

namespace ferry::frontend {

using ir::Builder;
using ir::Value;

ClusterBarrier::ClusterBarrier(Builder& prologue)
    : address_(alignUp(prologue.function().reserveSharedWords(3), 8)), lastParity_(prologue.variable(prologue.i32(1))) {
  Mbarrier(prologue, prologue.i32(address_)).initialise(prologue.threadsInBlock());
  prologue.append({.op = ir::Op::NamedBarrier,
                   .type = ir::kI32,
                   .immediate = static_cast<uint64_t>(ir::BarrierKind::Sync),
                   .operands = {prologue.i32(0), prologue.i32(0), prologue.boolean(false)}});
}

void ClusterBarrier::arrive(Builder& builder) const {
  Value before = Mbarrier(builder, builder.i32(address_)).apply({.arrivals = builder.i32(1)});
  builder.write(lastParity_, Mbarrier::parityOf(builder, before));
}

void ClusterBarrier::wait(Builder& builder) const {
  builder.doWhile(
      [&] { return builder.bitNot(Mbarrier(builder, builder.i32(address_)).hasEnded(builder.read(lastParity_))); });
}

void ClusterBarrier::leaveAtExits(ir::Function& function) const {
  for (size_t index = 0, count = function.blocks.size(); index < count; ++index) {
    ir::Block* block = &*function.blocks[index];
    if (block->instructions.empty()) continue;
    const ir::Op end = block->terminator()->op;
    if (end != ir::Op::Exit && end != ir::Op::Trap) continue;
    block->instructions.pop_back();
    Builder builder(function, block);
    Mbarrier(builder, builder.i32(address_)).apply([&](Value state) {
      Value isAwaited = builder.ne(Mbarrier::parityOf(builder, state), builder.read(lastParity_));
      return Mbarrier::Change{.arrivals = builder.resize(ir::kI32, isAwaited), .leavers = builder.i32(1)};
    });
    builder.append({.op = end});
  }
}

}  // namespace ferry::frontend
