#pragma once

#include "driver/stream/command.h"

namespace ferry::driver {

// The memory of an allocation node. Its address is fixed when the node is made, so it is really allocated from then
// on; launching the node and freeing it only change whether the program may use it.
class GraphMemory final : public Allocation {
 public:
  // The result stands for the graphs' ownership: once its copies are gone, the memory lasts only while it is live.
  static std::shared_ptr<GraphMemory> create(Device& device, MemoryKind kind, uint64_t bytes);
  static std::shared_ptr<GraphMemory> at(Address start);

  explicit GraphMemory(std::unique_ptr<Buffer> buffer);
  ~GraphMemory() override;

  bool live();
  void setLive(bool live);
  void free(Stream* stream) override;

  // The graph with its allocation node, and whether that graph or another frees it.
  CUgraph owner = nullptr;
  bool freedByOwner = false, freedByOther = false;

 private:
  void disown();

  const std::unique_ptr<Buffer> buffer_;
  std::mutex mutex_;
  bool live_ = false, owned_ = true;
};

struct GraphMemoryUse {
  uint64_t bytes = 0, mostBytes = 0;
};

GraphMemoryUse graphMemoryUse(const Device& device);
void resetMostGraphMemory(const Device& device);

}  // namespace ferry::driver
