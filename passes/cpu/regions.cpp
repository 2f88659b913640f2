#include "passes/cpu/regions.h"

#include <algorithm>
#include <set>

#include "ir/builder.h"

namespace ferry::ir::passes {

Region regionOf(const Function& function, std::span<const uint32_t> ids) {
  Region region;
  for (uint32_t id : ids) region.push_back(function.blocks[id].get());
  return region;
}

bool canRegroupLanes(const Region& region) {
  return std::ranges::none_of(instructionsOf(region),
                              [](Value each) { return each->endsThread() || each->seesConvergence(); });
}

bool claim(const Region& region, std::vector<bool>& claimed) {
  if (std::ranges::any_of(region, [&](Block* block) { return claimed[block->id]; })) return false;
  for (Block* block : region) claimed[block->id] = true;
  return true;
}

Block* divertExits(Function& function, const Region& region, Block* latch) {
  const std::set<Block*> inside(region.begin(), region.end());
  const Variable exit = function.addVariable(kI32);
  std::vector<Block*> targets;
  for (Block* block : region) {
    for (Block*& edge : block->successors) {
      if (inside.contains(edge)) continue;
      if (!std::ranges::count(targets, edge)) targets.push_back(edge);
      Builder detour(function, function.addBlock());
      detour.write(exit, std::ranges::find(targets, edge) - targets.begin());
      detour.jump(latch);
      edge = detour.block();
    }
  }
  Builder onward(function, function.addBlock());
  onward.switchOn(onward.read(exit), targets);
  return onward.block();
}

}  // namespace ferry::ir::passes
