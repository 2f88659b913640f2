// The region is all that a bounds check dominates. Its copy is for rows whose threads have agreed on every branch so
// far, so that the compiler needs no masks there. Before each branch in it stands a *guard*, a uniform test from
// row_tests.h. If that shows that the row agrees again, it stays in the copy; otherwise it takes a side exit to the
// same place in the original. A guard is true only if the branch would go that way, so the copy changes no result.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "ir/analysis/uniformity.h"
#include "passes/cpu/passes.h"
#include "passes/cpu/regions.h"
#include "passes/cpu/row_tests.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// Instructions, over the whole kernel. The compiler's time grows with the square of its size.
constexpr size_t kMostCopied = 800;

struct Guard {
  Block* block;
  std::vector<Value> tests;  // For each successor: whether the whole row goes there. May be null.
  Value laneTerm = nullptr;  // An Add after the guard, whose second operand grows along the row. The copy drops it.
};

struct GuardedRegion {
  Guard entry;
  Region blocks;
  std::vector<Guard> guards;
};

Value testOfEdge(Function& function, Block* block, size_t edge) {
  if (block->terminator()->op != Op::Branch) return nullptr;
  Value condition = block->terminator()->operands[0];
  return beforeEnd(function, block, [&](Builder& builder) { return alwaysInRow(builder, condition, edge == 0); });
}

class RegionFinder {
 public:
  explicit RegionFinder(Function& function)
      : function_(function), control_(function), uniformity_(control_), known_(function.instructionCount()) {}

  std::vector<GuardedRegion> run() {
    std::vector<GuardedRegion> regions;
    std::vector<bool> claimed(function_.blocks.size());
    for (const auto& block : function_.blocks) {
      if (claimed[block->id] || uniformity_.ofBranch(block->id) != Divergence::PerLane) continue;
      if (uniformity_.ofBlock(block->id) == Divergence::PerLane) continue;
      if (std::optional<GuardedRegion> region = regionAfter(block.get())) {
        for (Block* inside : region->blocks) claimed[inside->id] = true;
        regions.push_back(std::move(*region));
      }
    }
    for (GuardedRegion& region : regions) addGuards(region);
    return regions;
  }

 private:
  std::optional<GuardedRegion> regionAfter(Block* check) {
    for (size_t edge = 0; edge < check->successors.size(); ++edge) {
      GuardedRegion region{.entry = {check, std::vector<Value>(check->successors.size())},
                           .blocks = worthCopying(check->successors[edge])};
      Value test = region.blocks.empty() ? nullptr : testOfEdge(function_, check, edge);
      if (!test || !isSameInRow(test, check)) continue;
      region.entry.tests[edge] = test;
      for (Block* block : region.blocks) copied_ += block->instructions.size();
      return region;
    }
    return std::nullopt;
  }

  // What a block dominates, in order; but nothing unless that is short, has a strided access, and does not depend on
  // convergence.
  Region worthCopying(const Block* first) const {
    const Dominators& dominators = control_.dominators();
    if (first->predecessors.size() > 1 || dominators.subtreeSize(first->id) > kMostCopied) return {};
    const Region region = regionOf(function_, dominators.subtree(first->id));
    size_t length = copied_;
    bool accesses = false;
    for (Value each : instructionsOf(region)) {
      if (++length > kMostCopied || each->seesConvergence()) return {};
      accesses |= each->access.stride != 0;
    }
    return accesses ? region : Region{};
  }

  // Whether all threads of a row agree on it. A test's own instructions are newer than the analysis.
  bool isSameInRow(Value test, const Block* user) const {
    if (!test->block) return true;
    if (test->id < known_) return uniformity_.ofValue(test, user->id) != Divergence::PerLane;
    return std::ranges::all_of(test->operands, [&](Value operand) { return isSameInRow(operand, user); });
  }

  // A side exit may enter one of the original's loops only by its header, or that would be irreducible.
  void addGuards(GuardedRegion& region) {
    const Loops& loops = control_.loops();
    const uint32_t around = loops.innermost(region.entry.block->id);
    auto canEnter = [&](const Block* block) {
      return loops.contains(loops.isHeader(block->id) ? loops.parent(block->id) : loops.innermost(block->id),
                            region.entry.block->id);
    };
    auto isTripCount = [&](Value each) { return dividesByWarps(each) && firstInRow(function_, each->operands[0]); };
    bool awaitsTripCount = std::ranges::any_of(region.blocks, [&](Block* block) { return loops.isHeader(block->id); });
    for (Block* block : std::vector(region.blocks)) {
      const bool mayHaveGuard = std::ranges::all_of(block->successors, canEnter);
      if (awaitsTripCount && loops.innermost(block->id) == around) {
        const auto quotient = std::ranges::find_if(block->instructions, isTripCount);
        awaitsTripCount = quotient == block->instructions.end();
        if (!awaitsTripCount) block = guardTripCount(*quotient, region);
      }
      if (Value test = mayHaveGuard ? testOfEdge(function_, block, 0) : nullptr)
        region.guards.push_back({block, {test, testOfEdge(function_, block, 1)}});
    }
  }

  // nvcc divides for the trip count of a loop that it has unrolled. If the row's two ends get one quotient, the copy
  // divides the row's base instead, and so has a uniform loop. Returns the block that the quotient is now in.
  Block* guardTripCount(Value quotient, GuardedRegion& region) {
    Block* block = quotient->block;
    Block* rest =
        splitBlock(function_, *block, std::ranges::find(block->instructions, quotient) - block->instructions.begin());
    region.blocks.push_back(rest);
    Value same = beforeEnd(function_, block, [&](Builder& builder) { return sameInRow(builder, *quotient); });
    Value dividend = quotient->operands[0], first = firstInRow(function_, dividend);
    Value offset = beforeEnd(function_, block, [&](Builder& builder) { return builder.sub(dividend, first); });
    Value sum = function_.create({.op = Op::Add, .type = kI32, .operands = {first, offset}, .block = rest});
    rest->instructions.insert(rest->instructions.begin(), quotient->operands[0] = sum);
    region.guards.push_back({block, {same}, sum});
    return rest;
  }

  Function& function_;
  const ControlFlow control_;
  const Uniformity uniformity_;
  const uint32_t known_;  // The values that uniformity_ has seen.
  size_t copied_ = 0;
};

// In variable form. Each exit from the copy leads past a code motion barrier. Otherwise LLVM would merge the copy with
// the original from their ends, or join a guard's test to the branch after it, which lanes differ on.
class RegionCopy {
 public:
  RegionCopy(Function& function, const GuardedRegion& region) : function_(function) {
    for (Block* block : region.blocks) blocks_[block] = function.addBlock();
    for (Block* block : region.blocks) fill(block);
    for (const Guard& guard : region.guards) {
      blocks_[guard.block]->successors = guard.block->successors;
      insertGuard(blocks_[guard.block], guard);
      if (guard.laneTerm) values_[guard.laneTerm]->operands[1] = function.constant(kI32, 0);
    }
    insertGuard(region.entry.block, region.entry);
  }

 private:
  Value copyOf(Value value) const { return values_.contains(value) ? values_.at(value) : value; }
  Block* copyOf(Block* block) { return blocks_.contains(block) ? blocks_[block] : blocks_[block] = sideExitTo(block); }

  Block* sideExitTo(Block* target) {
    Block* first = function_.addBlock();
    Builder builder(function_, first);
    builder.codeMotionBarrier();
    builder.jump(target);
    return first;
  }

  void fill(Block* original) {
    Block* into = blocks_[original];
    for (Value instruction : original->instructions) {
      Instruction copy = *instruction;
      copy.block = into;
      for (Value& operand : copy.operands) operand = copyOf(operand);
      into->instructions.push_back(values_[instruction] = function_.create(std::move(copy)));
    }
    for (Block* successor : original->successors) into->successors.push_back(copyOf(successor));
  }

  // Puts the guard's tests before the end of a block that leads into the original.
  void insertGuard(Block* block, const Guard& guard) {
    Block* end = splitBlock(function_, *block, block->instructions.size() - 1);
    Block* next = sideExitTo(end);
    for (size_t edge = guard.tests.size(); edge-- > 0;) {
      if (!guard.tests[edge]) continue;
      Builder test(function_, function_.addBlock());
      test.branch(copyOf(guard.tests[edge]), copyOf(end->successors[edge]), std::exchange(next, test.block()));
    }
    block->successors = {next};
  }

  Function& function_;
  std::unordered_map<Block*, Block*> blocks_;
  std::unordered_map<Value, Value> values_;
};

}  // namespace

void versionBoundsChecks(Function& function) {
  if (!function.rowLength) return;
  const std::vector<GuardedRegion> regions = RegionFinder(function).run();
  if (regions.empty()) return;
  demoteValues(function);
  for (const GuardedRegion& region : regions) RegionCopy{function, region};
  promoteVariables(function);
}

}  // namespace ferry::ir::passes
