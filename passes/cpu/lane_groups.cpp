// The passes that put a loop around a part of the kernel, to change which lanes run it together.
#include <algorithm>
#include <set>

#include "ir/analysis/uniformity.h"
#include "ir/builder.h"
#include "passes/cpu/passes.h"
#include "passes/cpu/row_tests.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// Blocks in their order. Only the first is entered from elsewhere.
using Region = std::vector<Block*>;

auto instructionsOf(const Region& region) {
  return region | std::views::transform(&Block::instructions) | std::views::join;
}

Region blocksOf(const Function& function, const std::set<uint32_t>& ids) {
  Region region;
  for (uint32_t id : ids) region.push_back(function.blocks[id].get());
  return region;
}

bool hasRolledLoop(const Function& function) {
  return std::ranges::any_of(function.instructions(), [](Value each) { return each->op == Op::NoUnroll; });
}

auto rolledLoopsOf(const ControlFlow& control) {
  return std::views::iota(0U, static_cast<uint32_t>(control.function().blocks.size())) |
         std::views::filter([&](uint32_t block) { return control.loops().isNoUnroll(block); });
}

// Whether it makes no difference which lanes run the region together. Atomics do not wait for each other.
bool isIndifferent(const Region& region) {
  return std::ranges::none_of(instructionsOf(region),
                              [](Value each) { return each->endsThread() || each->seesConvergence(); });
}

// Regions must not overlap, since each is found before any is changed.
bool claim(const Region& region, std::vector<bool>& claimed) {
  if (std::ranges::any_of(region, [&](Block* block) { return claimed[block->id]; })) return false;
  for (Block* block : region) claimed[block->id] = true;
  return true;
}

// In variable form. Sends the edges that leave the region to `latch`. Returns a block that goes on where each led.
Block* divertExits(Function& function, const Region& region, Block* latch) {
  const std::set<Block*> inside(region.begin(), region.end());
  const Variable way = function.addVariable(kI32);
  std::vector<Block*> targets;
  for (Block* block : region) {
    for (Block*& edge : block->successors) {
      if (inside.contains(edge)) continue;
      if (!std::ranges::count(targets, edge)) targets.push_back(edge);
      Builder detour(function, function.addBlock());
      detour.write(way, std::ranges::find(targets, edge) - targets.begin());
      detour.jump(latch);
      edge = detour.block();
    }
  }
  Builder onward(function, function.addBlock());
  onward.switchOn(onward.read(way), targets);
  return onward.block();
}

// All that runs only if the nearest branch before the loop goes the loop's way.
Region pathAround(const ControlFlow& control, uint32_t loop) {
  const Function& function = control.function();
  auto isBranchedTo = [&](uint32_t id) {
    const std::vector<Block*>& from = function.blocks[id]->predecessors;
    return from.size() == 1 && from[0]->successors.size() > 1;
  };
  uint32_t first = loop;
  while (first != 0 && !isBranchedTo(first)) first = control.dominators().parent(first);
  if (first == 0 || control.loops().innermost(first) != control.loops().parent(loop)) return {};
  std::vector<uint32_t> ids{first};
  for (size_t index = 0; index < ids.size(); ++index)
    std::ranges::copy(control.dominators().children(ids[index]), std::back_inserter(ids));
  return blocksOf(function, {ids.begin(), ids.end()});
}

bool isWorthSkipping(const Region& path, const Loops& loops) {
  constexpr size_t kFewestInstructions = 24;
  size_t instructions = 0;
  for (Block* block : path) {
    if (loops.innermost(block->id) == loops.innermost(path[0]->id)) instructions += block->instructions.size();
  }
  return instructions >= kFewestInstructions;
}

// Mixes all that the path gives to the phis after it into one variable.
Variable digestResults(Function& function, const Region& path) {
  const Variable digest = function.addVariable(kI32);
  for (Block* block : path) {
    Value terminator = block->terminator();
    block->instructions.pop_back();
    Builder builder(function, block);
    Value bits = builder.i32(0);
    for (Block* next : block->successors) {
      if (std::ranges::count(path, next)) continue;
      const size_t edge = std::ranges::find(next->predecessors, block) - next->predecessors.begin();
      for (Value phi : next->phis()) {
        if (phi->type.isVector() || phi->type == kBool || !phi->operands[edge]->block) continue;
        bits = builder.bitXor(bits, builder.resize(kI32, builder.asInteger(phi->operands[edge])));
      }
    }
    builder.write(digest, bits);
    block->instructions.push_back(terminator);
  }
  return digest;
}

// Whether it is a trip count that changes little from lane to lane: a distance, divided by a step of a warp or more.
bool isStridedCount(Value value, unsigned depth = 4) {
  // A Select gives a division by zero its result.
  const bool passesOn =
      value->op == Op::Add || value->op == Op::Select || value->op == Op::Trunc || value->op == Op::ZExt;
  auto isOne = [&](Value operand) { return isStridedCount(operand, depth - 1); };
  return dividesByWarps(value) || (passesOn && depth && std::ranges::any_of(value->operands, isOne));
}

// The number of odd iterations that a loop's condition counts, if it does.
Value remainderIn(Value value, unsigned depth) {
  constexpr uint64_t kMostOddIterations = 7;
  if (value->op == Op::And && value->operands[1]->isConstant()) {
    const bool isRemainder = value->operands[1]->immediate <= kMostOddIterations && isStridedCount(value->operands[0]);
    return isRemainder ? value : nullptr;
  }
  for (Value operand : value->operands) {
    if (Value found = depth ? remainderIn(operand, depth - 1) : nullptr) return found;
  }
  return nullptr;
}

// From the block that has the remainder to the end of the loop that comes after the one for odd iterations.
Region unrolledLoopAt(const ControlFlow& control, Block* first, uint32_t oddLoop) {
  const Function& function = control.function();
  const Loops& loops = control.loops();
  uint32_t main = loops.blocks(oddLoop).back() + 1;
  while (main < function.blocks.size() && !loops.isHeader(main)) ++main;
  if (main == function.blocks.size() || !control.dominators().dominates(first->id, main)) return {};
  if (loops.parent(main) != loops.parent(oddLoop) || loops.innermost(first->id) != loops.parent(main)) return {};
  std::set<uint32_t> ids{first->id};
  for (std::vector<Block*> pending{function.blocks[main].get()}; !pending.empty();) {
    Block* block = pending.back();
    pending.pop_back();
    if (ids.insert(block->id).second) std::ranges::copy(block->predecessors, std::back_inserter(pending));
  }
  return ids.contains(oddLoop) ? blocksOf(function, ids) : Region{};
}

struct UnrolledLoop {
  Value remainder;
  Region region;
  Block* before = nullptr;
  Variable turn{}, wanted{};
};

// Cuts the region off after the remainder, and has it use the turn's number instead.
void prepareTurns(Function& function, UnrolledLoop& loop) {
  Builder builder(function, loop.before);
  loop.before->instructions.pop_back();
  loop.turn = builder.variable(builder.i32(0));
  loop.wanted = builder.variable(builder.resize(kI32, loop.remainder));

  Block* first = loop.region[0];
  const std::vector<Value> instructions = std::exchange(first->instructions, {});
  builder.moveTo(first);
  Value turn = builder.resize(loop.remainder->type, builder.read(loop.turn));
  std::ranges::copy(instructions, std::back_inserter(first->instructions));
  for (Value instruction : instructionsOf(loop.region))
    std::ranges::replace(instruction->operands, loop.remainder, turn);
  Builder(function, loop.before).jump(first);
}

void takeTurns(Function& function, const UnrolledLoop& loop) {
  Builder head(function, function.addBlock()), latch(function, function.addBlock());
  Block* onward = divertExits(function, loop.region, latch.block());
  loop.before->successors = {head.block()};
  // From a test for equality LLVM would learn to put the remainder back.
  head.append({.op = Op::NoUnroll});
  Value distance = head.sub(head.read(loop.wanted), head.read(loop.turn));
  head.branch(head.binary(Op::ULe, distance, head.opaqueZero()), loop.region[0], latch.block());
  Value turn = latch.read(loop.turn);
  latch.write(loop.turn, latch.add(turn, 1));
  latch.branch(latch.ult(turn, loop.remainder->operands[1]->immediate), head.block(), onward);
}

}  // namespace

void guardSlowPaths(Function& function) {
  if (!hasRolledLoop(function)) return;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  std::vector<bool> claimed(function.blocks.size());
  std::vector<std::pair<Region, Variable>> paths;
  for (uint32_t loop : rolledLoopsOf(control)) {
    const Region path = uniformity.ofLoop(loop) == Divergence::Uniform ? pathAround(control, loop) : Region{};
    if (path.empty() || uniformity.ofBranch(path[0]->predecessors[0]->id) != Divergence::PerLane) continue;
    if (isWorthSkipping(path, control.loops()) && isIndifferent(path) && claim(path, claimed))
      paths.emplace_back(path, Variable{});
  }
  if (paths.empty()) return;

  for (auto& [path, digest] : paths) digest = digestResults(function, path);
  demoteValues(function);
  // The loop seems to turn on the path's results, or LLVM would move their work out of it.
  for (const auto& [path, digest] : paths) {
    Builder latch(function, function.addBlock());
    Block* onward = divertExits(function, path, latch.block());
    latch.branch(latch.ne(latch.bitAnd(latch.read(digest), latch.opaqueZero()), 0), path[0], onward);
  }
  promoteVariables(function);
}

void groupLanesByRemainder(Function& function) {
  if (!hasRolledLoop(function)) return;
  constexpr unsigned kSearchDepth = 5;
  const ControlFlow control(function);
  const Uniformity uniformity(control);
  std::vector<bool> claimed(function.blocks.size());
  std::vector<UnrolledLoop> unrolled;
  for (uint32_t loop : rolledLoopsOf(control)) {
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
  std::erase_if(unrolled, [](const UnrolledLoop& loop) { return !isIndifferent(loop.region); });
  if (unrolled.empty()) return function.sortBlocks();

  for (UnrolledLoop& loop : unrolled) prepareTurns(function, loop);
  demoteValues(function);
  for (const UnrolledLoop& loop : unrolled) takeTurns(function, loop);
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
