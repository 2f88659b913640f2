#include "frontend/lowering/mbarrier.h"

#include "support/numbers.h"

namespace ferry::frontend {
namespace {

using ir::Order;
using ir::Value;

// The state's fields, from the lowest: pending arrivals, expected arrivals, the phase's parity, and pending bytes.
// Those come last since they may be negative for a time.
constexpr unsigned kCountBits = 20, kExpectedAt = 20, kParityAt = 40, kBytesAt = 41;
constexpr uint64_t kPendingMask = lowBits(kCountBits) | ~lowBits(kBytesAt);

}  // namespace

Mbarrier::Mbarrier(ir::Builder& builder, Value address, int32_t offset)
    : builder_(builder), address_(builder.resize(ir::kI32, address)), offset_(offset) {}

ir::Access Mbarrier::access(Order order) const {
  return {.space = ir::Space::Shared, .order = order, .scope = ir::Scope::Block, .offset = offset_};
}

void Mbarrier::initialise(Value arrivals) {
  Value count = builder_.resize(ir::kI64, arrivals);
  builder_.store(address_, builder_.bitOr(count, builder_.shl(count, kExpectedAt)), access(Order::Relaxed));
}

Value Mbarrier::apply(const Change& change) {
  return apply([&](Value) { return change; });
}

Value Mbarrier::apply(const std::function<Change(Value)>& changeFor) {
  ir::Builder& b = builder_;
  auto at = [&](unsigned bit, Value count) { return count ? b.shl(b.resize(ir::kI64, count), bit) : b.i64(0); };
  return b.atomicUpdate(ir::kI64, address_, access(Order::AcquireRelease), [&](Value old) {
    const Change change = changeFor(old);
    Value state = b.sub(old, at(0, change.arrivals));
    state = b.sub(state, at(kExpectedAt, change.leavers));
    state = b.add(state, at(kBytesAt, change.pendingBytes));
    Value expected = b.bitAnd(b.lshr(state, kExpectedAt), lowBits(kCountBits));
    Value nextPhase = b.bitOr(b.bitXor(state, uint64_t{1} << kParityAt), expected);
    return b.select(b.eq(b.bitAnd(state, kPendingMask), 0), nextPhase, state);
  });
}

Value Mbarrier::hasEnded(Value parity) {
  Value current = parityOf(builder_, builder_.load(ir::kI64, address_, access(Order::Acquire)));
  return builder_.ne(current, builder_.bitAnd(parity, 1));
}

Value Mbarrier::parityOf(ir::Builder& builder, Value state) {
  return builder.bitAnd(builder.field(ir::kI32, state, kParityAt), 1);
}

Value Mbarrier::pendingArrivalsOf(ir::Builder& builder, Value state) {
  return builder.bitAnd(builder.resize(ir::kI32, state), lowBits(kCountBits));
}

}  // namespace ferry::frontend
