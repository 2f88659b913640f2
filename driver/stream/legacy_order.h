#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace ferry::driver {

class Stream;

// The state of CUDA's rule for the legacy default stream: its work waits for all earlier work in the context's blocking
// streams, and theirs for its. Stream applies the rule.
struct LegacyOrder {
  std::weak_ptr<Stream> legacy;  // Set once, before the context is published.

  std::mutex mutex;  // Guards the rest, and is the lock of each of those streams.
  uint64_t legacySteps = 0;
  std::vector<std::weak_ptr<Stream>> ahead;  // The streams with work that the legacy stream has not waited for.
};

}  // namespace ferry::driver
