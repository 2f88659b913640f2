// The command that copies. Every copy, whatever call it came from, is a CUDA_MEMCPY3D.
#pragma once

#include "driver/memory/region.h"
#include "driver/stream/stream.h"

namespace ferry::driver {

struct Copy {
  CUDA_MEMCPY3D shape;
  Completion completion = Completion::Queued;
};

inline bool isEmpty(const Copy& copy) { return !copy.shape.WidthInBytes || !copy.shape.Height || !copy.shape.Depth; }
void check(const Copy& copy);
void queueWork(Stream& stream, const Copy& copy);
// Holds on to the memory, and queues the copy whenever it is called. The copy is not empty.
std::function<void(Stream&)> bindMemory(const Copy& copy, const Device& device);

}  // namespace ferry::driver
