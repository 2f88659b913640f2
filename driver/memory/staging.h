// Staging buffers: pinned memory that a copy from or to pageable memory passes through. A runtime may block on
// pageable memory, and a copy that has been staged can return before its stream gets to it.
#pragma once

#include "driver/core/context.h"

namespace ferry::driver {

// For a larger copy, waiting is cheaper than staging.
inline constexpr uint64_t kMaxStagedBytes = 1 << 20;

// Null if memory is short, or if too much is staged already. It is not in the map of allocations.
std::shared_ptr<Allocation> tryStagingBuffer(Context& context, uint64_t bytes);

}  // namespace ferry::driver
