// The command that fills memory with a pattern.
#pragma once

#include "driver/memory/region.h"
#include "driver/stream/stream.h"

namespace ferry::driver {

struct Fill {
  CUDA_MEMSET_NODE_PARAMS shape;
  Completion completion = Completion::Queued;
};

inline bool isEmpty(const Fill& fill) { return !fill.shape.width || !fill.shape.height; }
void check(const Fill& fill);
void queueWork(Stream& stream, const Fill& fill);
// Holds on to the memory, and queues the fill whenever it is called. The fill is not empty.
std::function<void(Stream&)> bindMemory(const Fill& fill, const Device& device);

}  // namespace ferry::driver
