#include <numeric>

#include "passes/intel_gpu/passes.h"

namespace ferry::ir::passes {
namespace {

// What some instructions do to global memory.
using Effects = uint8_t;
constexpr Effects kRead = 1, kWritten = 2, kBoth = kRead | kWritten;

// Whatever may synchronise with other blocks counts as both, since the barrier passes that on to the whole block.
Effects effectsOf(Value instruction) {
  const Access& access = instruction->access;
  const bool isGlobal = instruction->accesses(Space::Global);
  if (instruction->op == Op::Fence || instruction->op == Op::CallWithEffects || access.order > Order::Relaxed)
    return kBoth;
  if (isGlobal && instruction->synchronises()) return kBoth;
  if (isGlobal && instruction->op == Op::Store) return kWritten;
  return (isGlobal && !access.invariant) || instruction->op == Op::CallReading ? kRead : 0;
}

bool conflict(Effects before, Effects after) { return before && after && ((before | after) & kWritten); }

// Solves a dataflow problem over a graph of the blocks. `through` is the transfer function, from the effects that enter
// a block to those that leave it.
template <class Transfer>
void spread(const Graph& graph, Transfer through) {
  std::vector<Effects> entering(graph.size());
  std::vector<uint32_t> pending(graph.size());
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    const uint32_t block = pending.back();
    pending.pop_back();
    const Effects leaving = through(block, entering[block]);
    for (uint32_t next : graph[block]) {
      if (leaving & ~entering[next]) pending.push_back(next);
      entering[next] |= leaving;
    }
  }
}

}  // namespace

// Of the barriers between two accesses that conflict, the last keeps its fence.
void narrowBarrierFences(Function& function) {
  const Graph graph = function.graph();
  // For each barrier: all that may come before it, and what may follow it before the next one.
  std::vector<Effects> before(function.instructionCount()), after(before.size());
  spread(graph, [&](uint32_t block, Effects effects) {
    for (Value instruction : function.blocks[block]->instructions)
      before[instruction->id] = effects |= effectsOf(instruction);
    return effects;
  });
  spread(reversed(graph), [&](uint32_t block, Effects effects) {
    for (Value instruction : function.blocks[block]->instructions | std::views::reverse) {
      after[instruction->id] = effects;
      effects = instruction->op == Op::Barrier ? 0 : effects | effectsOf(instruction);
    }
    return effects;
  });
  for (Value instruction : function.instructions()) {
    if (instruction->op == Op::Barrier && !conflict(before[instruction->id], after[instruction->id]))
      instruction->access.space = Space::Shared;
  }
}

}  // namespace ferry::ir::passes
