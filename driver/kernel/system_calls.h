// A context's side of printf, assert and malloc in kernels. Each part is made for the first kernel that needs it.
#pragma once

#include <optional>

#include "driver/memory/memory.h"

namespace ferry::driver {

class SystemCalls {
 public:
  explicit SystemCalls(Device& device) : device_(device) {}

  // The addresses of the FerryOutput and the FerryHeap. `bytes` counts only the first time.
  Address output(size_t bytes);
  Address heap(size_t bytes);

  // Refuses to change the size of a part that exists.
  void checkChangeable(CUlimit which) const;

  // Writes the records that kernels have finished to the process's standard output and error.
  void flush();

 private:
  Device& device_;
  std::mutex makingOutput_, makingHeap_;  // Making a part waits for the device. Only those who need it wait too.
  std::atomic<bool> hasOutput_ = false, hasHeap_ = false;
  std::optional<Buffer> counter_, output_, heapState_;
  std::optional<OwnedMemory> heap_;
  std::mutex flushMutex_;
  uint64_t flushedEnd_ = 0;
};

}  // namespace ferry::driver
