// For the passes that copy a part of the kernel or put a loop around it, to change which lanes run it together.
#pragma once

#include <ranges>
#include <span>
#include <vector>

#include "ir/function.h"

namespace ferry::ir::passes {

// A single-entry region: blocks in their order, of which only the first is entered from elsewhere.
using Region = std::vector<Block*>;

Region regionOf(const Function& function, std::span<const uint32_t> ids);

inline auto instructionsOf(const Region& region) {
  return region | std::views::transform(&Block::instructions) | std::views::join;
}

// Whether it makes no difference which lanes run the region together, and all of them leave it.
bool canRegroupLanes(const Region& region);

// Marks the region's blocks, unless one is marked already. A pass finds all its regions before it changes any, so they
// must not overlap.
bool claim(const Region& region, std::vector<bool>& claimed);

// In variable form. Sends the edges that leave the region to `latch`. Returns a block that goes on where each led.
Block* divertExits(Function& function, const Region& region, Block* latch);

}  // namespace ferry::ir::passes
