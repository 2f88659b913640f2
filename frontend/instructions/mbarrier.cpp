#include "frontend/instructions/mbarrier.h"

namespace ferry::frontend {
namespace {

using ir::Value;

void lowerMbarrierArrive(Lowering& in) {
  const bool expectsBytes = in.has("expect_tx");
  Value count = in.operandCount() > 2 && !expectsBytes ? in.source(2) : in.i32(1);
  in.result(mbarrierAt(in, 1).apply({.arrivals = count,
                                     .leavers = in.has("arrive_drop") ? count : nullptr,
                                     .pendingBytes = expectsBytes ? in.source(2) : nullptr}));
}

// try_wait may give up at any time, so it is a test too.
void lowerMbarrierTest(Lowering& in) {
  in.result(mbarrierAt(in, 1).hasEnded(in.has("parity") ? in.source(2) : Mbarrier::parityOf(in, in.source(2))));
}

// Without .noinc, the pending count goes up by one and down again.
void lowerCopyArrival(Lowering& in) {
  in.append({.op = ir::Op::AwaitCopies});
  if (in.has("noinc")) mbarrierAt(in, 0).apply({.arrivals = in.i32(1)});
}

constexpr Rule kMbarrierRules[] = {
    {"mbarrier.init{<shared>}.b64", "[], u32", [](Lowering& in) { mbarrierAt(in, 0).initialise(in.source(1)); }, 80},
    {"mbarrier.inval{<shared>}.b64", "[]", ignoreHint, 80},
    {"mbarrier(.arrive|.arrive_drop){.noComplete}{.release|.relaxed}{.cta|.cluster}{<shared>}.b64", "=T, [], u32?",
     lowerMbarrierArrive, 80},
    {"mbarrier(.arrive|.arrive_drop).expect_tx{.release|.relaxed}{.cta|.cluster}{<shared>}.b64", "=T, [], u32",
     lowerMbarrierArrive, 90},
    {"mbarrier.expect_tx{.relaxed}{.cta|.cluster}{<shared>}.b64", "[], u32",
     [](Lowering& in) { mbarrierAt(in, 0).apply({.pendingBytes = in.source(1)}); }, 90},
    {"mbarrier.complete_tx{.relaxed}{.cta|.cluster}{<shared>}.b64", "[], u32",
     [](Lowering& in) { completeBytes(in, 0, in.source(1)); }, 90},
    {"mbarrier.test_wait{.acquire|.relaxed}{.cta|.cluster}{<shared>}.b64", "=pred, [], T", lowerMbarrierTest, 80},
    {"mbarrier.test_wait.parity{.acquire|.relaxed}{.cta|.cluster}{<shared>}.b64", "=pred, [], u32", lowerMbarrierTest,
     80},
    {"mbarrier.try_wait{.acquire|.relaxed}{.cta|.cluster}{<shared>}.b64", "=pred, [], T, u32?", lowerMbarrierTest, 90},
    {"mbarrier.try_wait.parity{.acquire|.relaxed}{.cta|.cluster}{<shared>}.b64", "=pred, [], u32, u32?",
     lowerMbarrierTest, 90},
    {"mbarrier.pending_count.b64", "=u32, T",
     [](Lowering& in) { in.result(Mbarrier::pendingArrivalsOf(in, in.source(1))); }, 80},
    {"cp.async.mbarrier.arrive{.noinc}{<shared>}.b64", "[]", lowerCopyArrival, 80},
};

}  // namespace

Mbarrier mbarrierAt(Lowering& in, unsigned operand) {
  const Place place = in.place(operand, "shared");
  return {in, place.address, place.access.offset};
}

void completeBytes(Lowering& in, unsigned operand, Value bytes) {
  mbarrierAt(in, operand).apply({.pendingBytes = in.sub(0, bytes)});
}

Rules mbarrierRules() { return kMbarrierRules; }

}  // namespace ferry::frontend
