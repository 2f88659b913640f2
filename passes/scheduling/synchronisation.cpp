#include <algorithm>
#include <optional>

#include "ir/analysis/spin_loops.h"
#include "passes/rewrite.h"
#include "passes/scheduling/convergence.h"
#include "passes/scheduling/early_exits.h"
#include "passes/scheduling/merge_barriers.h"
#include "passes/scheduling/passes.h"
#include "passes/scheduling/resume_loop.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

BarrierKind kindOf(Value barrier) { return BarrierKind(barrier->immediate); }

// Barriers that all wait for the whole block are one barrier, whatever their numbers: threads at two of them would
// wait for ever.
void simplifyNamedBarriers(Function& function) {
  uint64_t wholeBlock = function.blockShape ? alignUp(function.maxThreads, abi::kWarpSize) : 0;
  bool counts = false;
  for (Value instruction : function.instructions()) {
    if (instruction->op != Op::NamedBarrier) continue;
    Value threads = instruction->operands[1];
    if (kindOf(instruction) == BarrierKind::Arrive || !(threads->is(0) || threads->is(wholeBlock))) return;
    counts |= kindOf(instruction) == BarrierKind::Count;
  }
  uint32_t counter = counts ? function.reserveSharedWords(1) : 0;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction->op != Op::NamedBarrier) return nullptr;
    builder.barrier();
    if (kindOf(instruction) == BarrierKind::Sync) return builder.i32(0);
    // A count: clear a shared word, add each thread's vote to it, and read it back.
    Value address = builder.i32(counter);
    Access access{.space = Space::Shared, .scope = Scope::Block};
    builder.store(address, builder.i32(0), access);
    builder.barrier();
    builder.atomic(AtomicOp::Add, address, builder.resize(kI32, instruction->operands[2]), access);
    builder.barrier();
    return builder.load(kI32, address, access);
  });
}

struct Analyses {
  explicit Analyses(const Function& function) : control(function), uniformity(control) {}

  const ControlFlow control;
  const Uniformity uniformity;
};

Divergence toleratedAtBarriers(const abi::Target& target) {
  return target.has.barrierCountsWarps ? Divergence::PerWarp : Divergence::Uniform;
}

}  // namespace

void lowerSynchronisation(Function& function, const abi::Target& target) {
  simplifyNamedBarriers(function);
  if (std::ranges::none_of(function.instructions(), &Instruction::synchronises)) return;

  std::optional<Analyses> analyses(function);
  if (mergeDivergentBarriers(function, analyses->control, analyses->uniformity, toleratedAtBarriers(target)))
    analyses.emplace(function);
  const auto& [control, uniformity] = *analyses;
  const std::vector<uint32_t> spinLoops = findSpinLoops(control);
  // A spinning thread holds up the rest of its warp, and on some devices the rest of its block.
  auto starves = [&](uint32_t loop) {
    return !target.has.independentWarps || mayStarveItsWarp(control, uniformity, loop);
  };
  if (std::ranges::none_of(spinLoops, starves) &&
      !hasDivergentBarrier(control, uniformity, toleratedAtBarriers(target)) &&
      !hasDivergentCollective(control, uniformity)) {
    if (target.has.barrierSkipsExitedThreads || findExitsBeforeBarriers(control, uniformity).empty()) return;
    if (spinLoops.empty() && predicateEarlyExits(function, control, uniformity)) return;
  }
  buildResumeLoop(function, chooseSuspendPoints(control, uniformity, spinLoops), target);
}

}  // namespace ferry::ir::passes
