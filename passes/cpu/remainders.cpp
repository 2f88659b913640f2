#include <algorithm>
#include <set>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/cpu/regions.h"
#include "passes/cpu/row_tests.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// Whether it is a trip count that changes little from lane to lane: a distance, divided by a step of a warp or more.
bool isStridedCount(Value value, unsigned depth = 4) {
  // The front end puts a Select after a division, to define its result for a zero divisor.
  const bool passesOn =
      value->op == Op::Add || value->op == Op::Select || value->op == Op::Trunc || value->op == Op::ZExt;
  auto isCount = [&](Value operand) { return isStridedCount(operand, depth - 1); };
  return dividesByWarps(value) || (passesOn && depth && std::ranges::any_of(value->operands, isCount));
}

// The `tripCount & (factor - 1)` that a remainder loop's condition counts, if it does.
Value remainderIn(Value value, unsigned depth) {
  constexpr uint64_t kLargestRemainder = 7;
  if (value->op == Op::And && value->operands[1]->isConstant()) {
    const bool isRemainder = value->operands[1]->immediate <= kLargestRemainder && isStridedCount(value->operands[0]);
    return isRemainder ? value : nullptr;
  }
  for (Value operand : value->operands) {
    if (Value found = depth ? remainderIn(operand, depth - 1) : nullptr) return found;
  }
  return nullptr;
}

// From the block that has the remainder to the end of the main loop, which comes after the remainder loop.
Region unrolledLoopAt(const ControlFlow& control, Block* first, uint32_t remainderLoop) {
  const Function& function = control.function();
  const Loops& loops = control.loops();
  uint32_t main = loops.blocks(remainderLoop).back() + 1;
  while (main < function.blocks.size() && !loops.isHeader(main)) ++main;
  if (main == function.blocks.size() || !control.dominators().dominates(first->id, main)) return {};
  if (loops.parent(main) != loops.parent(remainderLoop) || loops.innermost(first->id) != loops.parent(main)) return {};
  std::set<uint32_t> ids{first->id};
  for (std::vector<Block*> pending{function.blocks[main].get()}; !pending.empty();) {
    Block* block = pending.back();
    pending.pop_back();
    if (ids.insert(block->id).second) std::ranges::copy(block->predecessors, std::back_inserter(pending));
  }
  return ids.contains(remainderLoop) ? regionOf(function, std::vector(ids.begin(), ids.end())) : Region{};
}

struct UnrolledLoop {
  Value remainder;
  Region region;
  Block* before = nullptr;  // Ends with the remainder, and leads to the region.
  Variable group{}, own{};  // The remainder whose lanes are running, and the lane's own.
};

// Has the region use the group's remainder, which is uniform, in place of the lane's own.
void useGroupsRemainder(Function& function, UnrolledLoop& loop) {
  Builder builder(function, loop.before);
  loop.before->instructions.pop_back();
  loop.group = builder.variable(builder.i32(0));
  loop.own = builder.variable(builder.resize(kI32, loop.remainder));

  Block* first = loop.region[0];
  const std::vector<Value> instructions = std::exchange(first->instructions, {});
  builder.moveTo(first);
  Value group = builder.resize(loop.remainder->type, builder.read(loop.group));
  std::ranges::copy(instructions, std::back_inserter(first->instructions));
  for (Value instruction : instructionsOf(loop.region))
    std::ranges::replace(instruction->operands, loop.remainder, group);
  Builder(function, loop.before).jump(first);
}

// Builds `for (group = 0; group < factor; ++group) if (own == group) region`.
void loopOverGroups(Function& function, const UnrolledLoop& loop) {
  Builder head(function, function.addBlock()), latch(function, function.addBlock());
  Block* onward = divertExits(function, loop.region, latch.block());
  loop.before->successors = {head.block()};
  head.append({.op = Op::NoUnroll});
  // A test of `own == group`, in a form from which LLVM cannot learn to put the lane's own remainder back.
  Value distance = head.sub(head.read(loop.own), head.read(loop.group));
  head.branch(head.binary(Op::ULe, distance, head.opaqueZero()), loop.region[0], latch.block());
  Value group = latch.read(loop.group);
  latch.write(loop.group, latch.add(group, 1));
  latch.branch(latch.ult(group, loop.remainder->operands[1]->immediate), head.block(), onward);
}

}  // namespace

void groupLanesByRemainder(Function& function) {
  if (!function.contains(Op::NoUnroll)) return;
  constexpr unsigned kSearchDepth = 5;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  std::vector<bool> claimed(function.blocks.size());
  std::vector<UnrolledLoop> unrolled;
  for (uint32_t loop : control.loops().noUnrollLoops()) {
    Value remainder = remainderIn(function.blocks[control.loops().blocks(loop).back()]->terminator(), kSearchDepth);
    if (!remainder || uniformity.ofValue(remainder, loop) != Divergence::PerLane) continue;
    const Region region = unrolledLoopAt(control, remainder->block, loop);
    if (!region.empty() && claim(region, claimed)) unrolled.push_back({remainder, region});
  }
  for (UnrolledLoop& loop : unrolled) {
    loop.before = loop.region[0];
    const std::vector<Value>& instructions = loop.before->instructions;
    const size_t end = std::ranges::find(instructions, loop.remainder) - instructions.begin() + 1;
    loop.region[0] = splitBlock(function, *loop.before, end);
  }
  std::erase_if(unrolled, [](const UnrolledLoop& loop) { return !canRegroupLanes(loop.region); });
  if (unrolled.empty()) return function.sortBlocks();

  for (UnrolledLoop& loop : unrolled) useGroupsRemainder(function, loop);
  demoteValues(function);
  for (const UnrolledLoop& loop : unrolled) loopOverGroups(function, loop);
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
