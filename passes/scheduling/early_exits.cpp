#include "passes/scheduling/early_exits.h"

#include <algorithm>
#include <utility>

#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// The blocks that hold or can reach a barrier.
std::vector<bool> blocksBeforeBarriers(const ControlFlow& control) {
  std::vector<bool> result;
  for (const auto& block : control.function().blocks) result.push_back(block->contains(Op::Barrier));
  markReachable(reversed(control.successors()), result);
  return result;
}

class Predication {
 public:
  Predication(Function& function, const ControlFlow& control, const Uniformity& uniformity)
      : function_(function),
        control_(control),
        uniformity_(uniformity),
        beforeBarrier_(blocksBeforeBarriers(control)),
        exits_(findExitsBeforeBarriers(control, uniformity)),
        afterExit_(function.blocks.size()),
        inBranchSlice_(function.instructionCount()) {}

  bool applies() {
    for (uint32_t block : exits_) {
      const std::vector<Block*>& successors = function_.blocks[block]->successors;
      auto traps = [&](Block* next) { return control_.mayTrapAtOnce(next->id); };
      if (!isUniform(block) || function_.blocks[block]->terminator()->op != Op::Branch ||
          std::ranges::any_of(successors, traps))
        return false;
      afterExit_[control_.successors()[block][0]] = true;
    }
    markReachable(control_.successors(), afterExit_);
    return sliceUniformBranches();
  }

  void build() {
    std::vector<Block*> lastPieces;
    for (uint32_t id = 0; id < afterExit_.size(); ++id) {
      Block& block = *function_.blocks[id];
      if (isAttended(id)) isolateSliceLoads(block);
      lastPieces.push_back(isAttended(id) ? splitIntoRuns(block) : &block);
    }
    demoteValues(function_);

    active_ = beforeEnd(function_, function_.entry(),
                        [](Builder& builder) { return builder.variable(builder.boolean(true)); });
    end_ = function_.addBlock();
    Builder(function_, end_).exit();

    for (Block* run : skippedRuns_) guard(run->predecessors[0]->successors[0], run->successors[0]);
    for (uint32_t block = 0; block < afterExit_.size(); ++block) {
      if (std::ranges::binary_search(exits_, block)) {
        replaceExit(block, *lastPieces[block]);
      } else if (isAttended(block)) {
        guardEdges(block, *lastPieces[block]);
      }
    }
    promoteVariables(function_);
  }

 private:
  bool isUniform(uint32_t block) const { return uniformity_.ofBlock(block) == Divergence::Uniform; }
  bool hasUniformBranch(uint32_t block) const { return uniformity_.ofBranch(block) == Divergence::Uniform; }
  // Whether inactive threads pass through the block.
  bool isAttended(uint32_t block) const { return afterExit_[block] && beforeBarrier_[block] && isUniform(block); }

  // Marks the backward slice of the branches that inactive threads follow. False if they could not compute all of it.
  bool sliceUniformBranches() {
    auto isMissed = [&](const Block* block) { return afterExit_[block->id] && !isAttended(block->id); };
    std::vector<Value> pending;
    for (const auto& block : function_.blocks) {
      if (isAttended(block->id) && hasUniformBranch(block->id)) pending.push_back(block->terminator());
    }
    while (!pending.empty()) {
      Value value = pending.back();
      pending.pop_back();
      if (!value->block || !afterExit_[value->block->id] || inBranchSlice_[value->id]) continue;
      if (isMissed(value->block) || value->has(kConvergent)) return false;
      if (value->op == Op::Phi && std::ranges::any_of(value->block->predecessors, isMissed)) return false;
      inBranchSlice_[value->id] = true;
      pending.insert(pending.end(), value->operands.begin(), value->operands.end());
    }
    return true;
  }

  // The program orders its stores only against the loads of active threads: a warp that remains alone needs no barrier
  // for that. So a load that inactive threads make too gets a barrier on each side.
  void isolateSliceLoads(Block& block) {
    Builder builder(function_, &block);
    auto barrier = [&] {
      if (block.instructions.empty() || block.instructions.back()->op != Op::Barrier) builder.barrier();
    };
    for (Value each : std::exchange(block.instructions, {})) {
      const bool mayRace =
          inBranchSlice_[each->id] && each->has(kReads) && !each->access.invariant && !each->accesses(Space::Param);
      if (mayRace) barrier();
      block.instructions.push_back(each);
      if (mayRace) barrier();
    }
  }

  // Gives each run of instructions that inactive threads skip a block of its own. The terminator gets one too, which is
  // returned.
  Block* splitIntoRuns(Block& block) {
    auto isSkipped = [&](Value each) { return each->op != Op::Barrier && !inBranchSlice_[each->id]; };
    size_t first = block.phis().size();
    Block* last = splitBlock(function_, block, block.instructions.size() - 1);
    for (size_t end = block.instructions.size() - 1; end > first; --end) {
      if (!isSkipped(block.instructions[end - 1])) continue;
      splitBlock(function_, block, end);
      while (end > first && isSkipped(block.instructions[end - 1])) --end;
      skippedRuns_.push_back(splitBlock(function_, block, end));
      ++end;
    }
    return last;
  }

  // The first block from this one on at which all threads have reconverged, if it is attended; or else the end.
  Block* reconvergenceFrom(uint32_t block) const {
    while (block < afterExit_.size() && !isUniform(block)) block = control_.postDominator(block);
    return block < afterExit_.size() && isAttended(block) ? function_.blocks[block].get() : end_;
  }

  // Lets only the active threads take the edge.
  void guard(Block*& edge, Block* forInactive) {
    if (edge == forInactive) return;
    Builder builder(function_, function_.addBlock());
    builder.branch(builder.read(active_), edge, forInactive);
    edge = builder.block();
  }

  void guardEdges(uint32_t block, Block& last) {
    if (!hasUniformBranch(block)) {
      splitBlock(function_, last, last.instructions.size() - 1);
      return guard(last.successors[0], reconvergenceFrom(control_.postDominator(block)));
    }
    for (Block*& edge : last.successors) guard(edge, reconvergenceFrom(edge->id));
  }

  void replaceExit(uint32_t block, Block& last) {
    Block* next = function_.blocks[control_.successors()[block][0]].get();
    Value condition = last.terminator()->operands[0];
    last.instructions.pop_back();
    Builder builder(function_, &last);
    Value stays = builder.select(builder.read(active_),
                                 last.successors[0] == next ? condition : builder.bitNot(condition), false);
    builder.write(active_, stays);

    // The vote: clear a shared flag, let each active thread set it, and read it back.
    Value flag = builder.i32(function_.reserveSharedWords(1));
    const Access shared{.space = Space::Shared};
    if (control_.loops().innermost(block) != Loops::kNone) builder.barrier();  // All have read the last vote.
    builder.store(flag, builder.i32(0), shared);
    builder.barrier();
    builder.ifThen(stays, [&] { builder.store(flag, builder.i32(1), shared); });
    builder.barrier();
    builder.branch(builder.ne(builder.load(kI32, flag, shared), 0), next, end_);
    guard(builder.block()->successors[0], reconvergenceFrom(next->id));
  }

  Function& function_;
  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const std::vector<bool> beforeBarrier_;
  const std::vector<uint32_t> exits_;
  std::vector<bool> afterExit_;      // By block.
  std::vector<bool> inBranchSlice_;  // By instruction.
  std::vector<Block*> skippedRuns_;
  Variable active_{};
  Block* end_ = nullptr;
};

}  // namespace

std::vector<uint32_t> findExitsBeforeBarriers(const ControlFlow& control, const Uniformity& uniformity) {
  const std::vector<bool> beforeBarrier = blocksBeforeBarriers(control);
  std::vector<uint32_t> result;
  for (uint32_t block = 0; block < beforeBarrier.size(); ++block) {
    bool isUniform = std::max(uniformity.ofBranch(block), uniformity.ofBlock(block)) == Divergence::Uniform;
    bool matters = std::ranges::any_of(control.successors()[block], [&](uint32_t next) { return beforeBarrier[next]; });
    if (control.hasEarlyExit(block) && !isUniform && matters) result.push_back(block);
  }
  return result;
}

bool predicateEarlyExits(Function& function, const ControlFlow& control, const Uniformity& uniformity) {
  Predication predication(function, control, uniformity);
  if (!predication.applies()) return false;
  predication.build();
  return true;
}

}  // namespace ferry::ir::passes
