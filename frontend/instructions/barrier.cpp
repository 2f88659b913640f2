#include "frontend/instructions/lowering.h"

namespace ferry::frontend {
namespace {

using ir::BarrierKind;
using ir::Value;

// Operands `first` up to `end` are the barrier's number and, perhaps, its thread count.
Value namedBarrier(Lowering& in, BarrierKind kind, unsigned first, unsigned end, Value predicate) {
  constexpr unsigned kBarriers = 16;
  Value id = in.source(first), threads = end - first > 1 ? in.source(first + 1) : in.i32(0);
  if (id->isConstant() && id->immediate >= kBarriers) in.invalid("barriers are numbered from 0 to 15");
  if (threads->isConstant() && threads->immediate % abi::kWarpSize)
    in.invalid("the thread count must be a multiple of 32");
  return in.append({.op = ir::Op::NamedBarrier,
                    .type = ir::kI32,
                    .immediate = static_cast<uint64_t>(kind),
                    .operands = {in.bitAnd(id, kBarriers - 1), threads, predicate}});
}

void lowerBarrier(Lowering& in) {
  namedBarrier(in, in.has("arrive") ? BarrierKind::Arrive : BarrierKind::Sync, 0, in.operandCount(), in.boolean(false));
}

void lowerBarrierReduction(Lowering& in) {
  unsigned last = in.operandCount() - 1;
  Value predicate = in.has("and") ? in.bitNot(in.source(last)) : in.source(last);
  Value count = namedBarrier(in, BarrierKind::Count, 1, last, predicate);
  if (in.has("popc")) return in.result(count);
  in.result(in.has("and") ? in.eq(count, 0) : in.ne(count, 0));
}

constexpr Rule kBarrierRules[] = {
    {"bar{.cta}.sync", "u32, u32?", lowerBarrier},
    {"bar{.cta}.arrive", "u32, u32", lowerBarrier, 20},
    {"bar{.cta}.red.popc.u32", "=T, u32, pred", lowerBarrierReduction, 20},
    {"bar{.cta}.red.popc.u32", "=T, u32, u32, pred", lowerBarrierReduction, 20},
    {"bar{.cta}.red(.and|.or).pred", "=T, u32, pred", lowerBarrierReduction, 20},
    {"bar{.cta}.red(.and|.or).pred", "=T, u32, u32, pred", lowerBarrierReduction, 20},
    {"barrier{.cta}.sync{.aligned}", "u32, u32?", lowerBarrier, 30},
    {"barrier{.cta}.arrive{.aligned}", "u32, u32", lowerBarrier, 30},
    {"barrier{.cta}.red.popc{.aligned}.u32", "=T, u32, pred", lowerBarrierReduction, 30},
    {"barrier{.cta}.red.popc{.aligned}.u32", "=T, u32, u32, pred", lowerBarrierReduction, 30},
    {"barrier{.cta}.red(.and|.or){.aligned}.pred", "=T, u32, pred", lowerBarrierReduction, 30},
    {"barrier{.cta}.red(.and|.or){.aligned}.pred", "=T, u32, u32, pred", lowerBarrierReduction, 30},
};

}  // namespace

Rules barrierRules() { return kBarrierRules; }

}  // namespace ferry::frontend
