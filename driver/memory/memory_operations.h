// The command for stream memory operations, which write and await single words.
#pragma once

#include "driver/stream/stream.h"

namespace ferry::driver {

struct MemoryOperations {
  std::vector<CUstreamBatchMemOpParams> operations;
  CUcontext context = nullptr;
};

MemoryOperations batchOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& parameters);
void check(const MemoryOperations& batch);
void queueWork(Stream& stream, const MemoryOperations& batch);

}  // namespace ferry::driver
