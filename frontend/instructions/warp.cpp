#include "frontend/instructions/lowering.h"

namespace ferry::frontend {
namespace {

using ir::Op;
using ir::Value;

// Before sm_70 these instructions had no mask, and took the lanes that were there.
Value memberMask(Lowering& in) { return in.has("sync") ? in.source(in.operandCount() - 1) : in.activeMask(); }

void lowerShfl(Lowering& in) {
  Value value = in.source(1), step = in.bitAnd(in.source(2), 31), bounds = in.source(3), lane = in.lane();
  Value segment = in.bitAnd(in.lshr(bounds, 8), 31), within = in.bitXor(segment, 31);
  Value first = in.bitAnd(lane, segment);
  Value limit = in.bitOr(first, in.bitAnd(bounds, within));
  Value source = in.has("up")     ? in.sub(lane, step)
                 : in.has("down") ? in.add(lane, step)
                 : in.has("bfly") ? in.bitXor(lane, step)
                                  : in.bitOr(first, in.bitAnd(step, within));
  Value inRange = in.has("up") ? in.binary(Op::SLe, limit, source) : in.binary(Op::ULe, source, limit);
  Value mask = memberMask(in);
  in.result(in.shuffle(mask, value, in.select(inRange, source, lane)));
  in.secondResult(inRange);
}

void lowerVote(Lowering& in) {
  Value vote = in.source(1), mask = memberMask(in);
  auto lanesWith = [&](Value predicate) { return in.bitAnd(in.ballot(mask, predicate), mask); };
  if (in.has("ballot")) return in.result(lanesWith(vote));
  if (in.has("any")) return in.result(in.ne(lanesWith(vote), 0));
  Value all = in.eq(lanesWith(in.bitNot(vote)), 0);
  in.result(in.has("all") ? all : in.bitOr(all, in.eq(lanesWith(vote), 0)));
}

void lowerMatch(Lowering& in) {
  Value value = in.source(1), mask = in.source(2);
  Value peers =
      in.call(in.type().bits == 32 ? "ferry_match_32" : "ferry_match_64", ir::kI32, {mask, value}, Op::CallCollective);
  if (in.has("any")) return in.result(peers);
  Value members = in.bitAnd(in.ballot(mask, in.boolean(true)), mask);
  Value same = in.eq(peers, members);
  in.result(in.select(same, members, 0));
  in.secondResult(same);
}

void lowerRedux(Lowering& in) {
  std::string helper = "ferry_reduce_" + std::string(in.modifier(1));
  if (in.has("min") || in.has("max")) helper += in.type().isSigned() ? "_s" : "_u";
  in.result(in.call(in.intern(helper), ir::kI32, {in.source(2), in.source(1), in.lane()}, Op::CallCollective));
}

// The leader is the lowest lane.
void lowerElect(Lowering& in) {
  Value mask = in.source(1), members = in.bitAnd(in.ballot(mask, in.boolean(true)), mask);
  Value leader = in.unary(Op::Popcount, in.bitAnd(in.sub(members, 1), in.bitNot(members)));
  in.result(leader);
  in.secondResult(in.eq(in.lane(), leader));
}

constexpr Rule kWarpRules[] = {
    {"shfl.sync(.up|.down|.bfly|.idx).b32", "=T|pred, T, T, T, T", lowerShfl, 30},
    {"shfl(.up|.down|.bfly|.idx).b32", "=T|pred, T, T, T", lowerShfl, 30},
    {"vote.sync(.all|.any|.uni).pred", "=T, T, b32", lowerVote, 30},
    {"vote.sync.ballot.b32", "=T, pred, T", lowerVote, 30},
    {"vote(.all|.any|.uni).pred", "=T, T", lowerVote, 12},
    {"vote.ballot.b32", "=T, pred", lowerVote, 20},
    {"match.any.sync(.b32|.b64)", "=b32, T, b32", lowerMatch, 70},
    {"match.all.sync(.b32|.b64)", "=b32|pred, T, b32", lowerMatch, 70},
    {"redux.sync(.add|.min|.max)(.u32|.s32)", "=T, T, b32", lowerRedux, 80},
    {"redux.sync(.and|.or|.xor).b32", "=T, T, b32", lowerRedux, 80},
    {"elect.sync", "=b32|pred, b32", lowerElect, 90},
    {"activemask.b32", "=T", [](Lowering& in) { in.result(in.activeMask()); }, 30},
    {"bar.warp.sync", "b32", [](Lowering& in) { in.append({.op = Op::WarpSync, .operands = {in.source(0)}}); }, 30},
};

}  // namespace

Rules warpRules() { return kWarpRules; }

}  // namespace ferry::frontend
