#include "passes/scheduling/early_exits.h"

#include <algorithm>

#include "ir/builder.h"
#include "passes/scheduling/convergence.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

class Bystanders {
 public:
  Bystanders(Function& function, const ControlFlow& control, const Uniformity& uniformity)
      : function_(function),
        control_(control),
        uniformity_(uniformity),
        beforeBarrier_(blocksBeforeBarriers(control)),
        exits_(findEarlyExits(control, uniformity)),
        afterExit_(function.blocks.size()),
        steers_(function.instructionCount()) {}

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
    return findSteeringValues();
  }

  void build() {
    std::vector<Block*> lastPieces;
    for (uint32_t block = 0; block < afterExit_.size(); ++block)
      lastPieces.push_back(isAttended(block) ? splitIntoRuns(block) : function_.blocks[block].get());
    demoteValues(function_);

    Block& entry = *function_.entry();
    present_ = Builder(function_, &entry).variable(function_.constant(kBool, true));
    std::ranges::rotate(entry.instructions, entry.instructions.end() - 1);
    end_ = function_.addBlock();
    Builder(function_, end_).exit();

    for (Block* run : skippedRuns_) gate(run->predecessors[0]->successors[0], run->successors[0]);
    for (uint32_t block = 0; block < afterExit_.size(); ++block) {
      if (std::ranges::binary_search(exits_, block)) {
        replaceExit(block, *lastPieces[block]);
      } else if (isAttended(block)) {
        gateEdges(block, *lastPieces[block]);
      }
    }
    promoteVariables(function_);
  }

 private:
  bool isUniform(uint32_t block) const { return uniformity_.ofBlock(block) == Divergence::Uniform; }
  bool isFollowed(uint32_t block) const { return uniformity_.ofBranch(block) == Divergence::Uniform; }
  bool isAttended(uint32_t block) const { return afterExit_[block] && beforeBarrier_[block] && isUniform(block); }

  // Marks what bystanders must work out to follow the uniform branches. False if they would miss some of it.
  bool findSteeringValues() {
    auto isMissed = [&](const Block* block) { return afterExit_[block->id] && !isAttended(block->id); };
    std::vector<Value> pending;
    for (const auto& block : function_.blocks) {
      if (isAttended(block->id) && isFollowed(block->id)) pending.push_back(block->terminator());
    }
    while (!pending.empty()) {
      Value value = pending.back();
      pending.pop_back();
      if (!value->block || !afterExit_[value->block->id] || steers_[value->id]) continue;
      if (isMissed(value->block) || value->has(kConvergent)) return false;
      if (value->op == Op::Phi && std::ranges::any_of(value->block->predecessors, isMissed)) return false;
      steers_[value->id] = true;
      pending.insert(pending.end(), value->operands.begin(), value->operands.end());
    }
    return true;
  }

  // Gives each run of instructions that bystanders skip a block of its own, and the terminator too, which it returns.
  Block* splitIntoRuns(uint32_t id) {
    Block& block = *function_.blocks[id];
    auto isSkipped = [&](Value each) { return !steers_[each->id] && each->op != Op::Barrier; };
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

  // The first attended block that all threads reach from this one.
  Block* rendezvousFrom(uint32_t block) const {
    while (block < afterExit_.size() && !isUniform(block)) block = control_.postDominator(block);
    return block < afterExit_.size() && isAttended(block) ? function_.blocks[block].get() : end_;
  }

  // Lets only the threads that are present take the edge.
  void gate(Block*& edge, Block* forBystanders) {
    if (edge == forBystanders) return;
    Builder builder(function_, function_.addBlock());
    builder.branch(builder.read(present_), edge, forBystanders);
    edge = builder.block();
  }

  void gateEdges(uint32_t block, Block& last) {
    if (!isFollowed(block)) {
      splitBlock(function_, last, last.instructions.size() - 1);
      return gate(last.successors[0], rendezvousFrom(control_.postDominator(block)));
    }
    for (Block*& edge : last.successors) gate(edge, rendezvousFrom(edge->id));
  }

  void replaceExit(uint32_t block, Block& last) {
    Block* next = function_.blocks[control_.successors()[block][0]].get();
    Value condition = last.terminator()->operands[0];
    last.instructions.pop_back();
    Builder builder(function_, &last);
    Value stays = builder.select(builder.read(present_),
                                 last.successors[0] == next ? condition : builder.bitNot(condition), false);
    builder.write(present_, stays);

    Value flag = builder.i32(function_.reserveSharedWords(1));
    const Access shared{.space = Space::Shared};
    if (control_.loops().innermost(block) != Loops::kNone) builder.barrier();
    builder.store(flag, builder.i32(0), shared);
    builder.barrier();
    builder.ifThen(stays, [&] { builder.store(flag, builder.i32(1), shared); });
    builder.barrier();
    builder.branch(builder.ne(builder.load(kI32, flag, shared), 0), next, end_);
    gate(builder.block()->successors[0], rendezvousFrom(next->id));
  }

  Function& function_;
  const ControlFlow& control_;
  const Uniformity& uniformity_;
  const std::vector<bool> beforeBarrier_;
  const std::vector<uint32_t> exits_;
  std::vector<bool> afterExit_, steers_;
  std::vector<Block*> skippedRuns_;
  Variable present_{};
  Block* end_ = nullptr;
};

}  // namespace

bool predicateEarlyExits(Function& function, const ControlFlow& control, const Uniformity& uniformity) {
  Bystanders bystanders(function, control, uniformity);
  if (!bystanders.applies()) return false;
  bystanders.build();
  return true;
}

}  // namespace ferry::ir::passes
