#include "passes/scheduling/merge_barriers.h"

#include <algorithm>
#include <map>

#include "passes/hubs.h"
#include "passes/passes.h"
#include "passes/rewrite.h"
#include "passes/ssa.h"

namespace ferry::ir::passes {
namespace {

// The barriers that are to become one.
using Sites = std::vector<Value>;

// Of the region from a branch to its post-dominator: each way's first barrier, each way's second, and so on. There are
// none if the ways differ in their numbers, or if the region can be entered elsewhere.
std::vector<Sites> barriersInTurn(const ControlFlow& control, uint32_t branch) {
  const uint32_t join = control.postDominator(branch);
  std::vector<Sites> turns;
  std::map<uint32_t, size_t> passed;  // By block: how many barriers come before it.
  std::vector<uint32_t> pending;
  auto leave = [&](uint32_t block, size_t count) {
    return std::ranges::all_of(control.successors()[block], [&](uint32_t next) {
      auto [entry, isNew] = passed.try_emplace(next, count);
      if (isNew && next != join) pending.push_back(next);
      return entry->second == count &&
             (next == join || (next != branch && control.dominators().dominates(branch, next)));
    });
  };
  if (!leave(branch, 0)) return {};
  while (!pending.empty()) {
    const uint32_t block = pending.back();
    pending.pop_back();
    size_t count = passed[block];
    for (Value each : control.function().blocks[block]->instructions) {
      if (each->op != Op::Barrier) continue;
      turns.resize(std::max(turns.size(), count + 1));
      turns[count++].push_back(each);
    }
    if (!leave(block, count)) return {};
  }
  return turns;
}

std::vector<Sites> findSites(const ControlFlow& control, const Uniformity& uniformity, Divergence tolerated) {
  std::vector<Sites> all;
  std::vector<bool> searched(control.function().blocks.size());
  std::vector<bool> taken(control.function().instructionCount());
  for (const auto& block : control.function().blocks) {
    if (uniformity.ofBlock(block->id) <= tolerated || !block->contains(Op::Barrier)) continue;
    uint32_t branch = block->id;
    while (uniformity.ofBlock(branch) > tolerated) branch = control.dominators().parent(branch);
    if (searched[branch]) continue;
    searched[branch] = true;
    for (Sites& sites : barriersInTurn(control, branch)) {
      if (sites.size() == 1 || std::ranges::any_of(sites, [&](Value each) { return taken[each->id]; })) continue;
      for (Value each : sites) taken[each->id] = true;
      all.push_back(std::move(sites));
    }
  }
  return all;
}

}  // namespace

bool mergeDivergentBarriers(Function& function, const ControlFlow& control, const Uniformity& uniformity,
                            Divergence tolerated) {
  const std::vector<Sites> merged = findSites(control, uniformity, tolerated);
  if (merged.empty()) return false;

  // Each barrier then ends a block.
  for (Value barrier : merged | std::views::join) {
    std::vector<Value>& instructions = barrier->block->instructions;
    splitBlock(function, *barrier->block, std::ranges::find(instructions, barrier) - instructions.begin() + 1);
  }
  demoteValues(function);
  const size_t kernelsVariables = function.variables.size();

  const Variable site = function.addVariable(kI32);
  std::vector<Hub> hubs;
  std::vector<std::vector<Block*>> continuations;
  for (const Sites& sites : merged) {
    Hub& hub = hubs.emplace_back(function.addBlock());
    std::vector<Block*>& targets = continuations.emplace_back();
    for (Value barrier : sites) {
      std::erase(barrier->block->instructions, barrier);
      beforeEnd(function, barrier->block, [&](Builder& builder) { builder.write(site, targets.size()); });
      hub.arrivals.push_back(barrier->block);
      targets.push_back(barrier->block->successors[0]);
    }
  }
  routeThroughHubs(function, hubs, kernelsVariables);
  for (size_t index = 0; index < hubs.size(); ++index) {
    Builder builder(function, hubs[index].block);
    builder.barrier();
    // If the back end could see which case comes next, it might thread jumps past the switch and copy the barrier.
    builder.switchOn(builder.disguise(builder.read(site)), continuations[index]);
  }
  promoteVariables(function);
  simplify(function);  // A value that came to the hub by every way has a phi there, and would seem divergent.
  return true;
}

}  // namespace ferry::ir::passes
