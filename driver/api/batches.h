// What the calls that take a batch of copies or prefetches share.
#pragma once

#include <algorithm>

#include "driver/core/context.h"
#include "driver/stream/stream.h"

namespace ferry::driver {

inline void checkBatchStream(CUstream handle) {
  auto stream = findStream(handle);
  require(stream != stream->context().legacyStream(), "a batch cannot go to the legacy stream");
  refuseIfCapturing(*stream);
}

// A batch's items fall into runs with the same attributes, each named by its first item.
class BatchGroups {
 public:
  BatchGroups(const size_t* firstItems, size_t groups, size_t items) : firstItems_(requiredArray(firstItems, groups)) {
    require(groups && firstItems_.front() == 0 && firstItems_.back() < items &&
                std::ranges::adjacent_find(firstItems_, std::greater_equal()) == firstItems_.end(),
            "the indices must rise from 0, and stay within the batch");
  }

  size_t of(size_t item) const { return std::ranges::upper_bound(firstItems_, item) - firstItems_.begin() - 1; }

 private:
  std::span<const size_t> firstItems_;
};

}  // namespace ferry::driver
