#include "driver/graph/graph_memory.h"

#include "driver/core/context.h"

namespace ferry::driver {
namespace {

struct GraphMemoryLedger {
  std::mutex mutex;
  std::map<const Device*, GraphMemoryUse> use;
};

template <class Change>
GraphMemoryUse changeUse(const Device& device, Change change) {
  GraphMemoryLedger& ledger = immortal<GraphMemoryLedger>();
  std::lock_guard lock(ledger.mutex);
  GraphMemoryUse& use = ledger.use[&device];
  change(use);
  use.mostBytes = std::max(use.mostBytes, use.bytes);
  return use;
}

}  // namespace

std::shared_ptr<GraphMemory> GraphMemory::create(Device& device, MemoryKind kind, uint64_t bytes) {
  auto memory = std::make_shared<GraphMemory>(std::make_unique<Buffer>(device, kind, bytes));
  memoryMap().insert(memory);
  return {memory.get(), [memory](GraphMemory*) mutable { std::exchange(memory, nullptr)->disown(); }};
}

std::shared_ptr<GraphMemory> GraphMemory::at(Address start) {
  auto memory = std::dynamic_pointer_cast<GraphMemory>(allocationAt(start));
  require(memory != nullptr, "a graph can free only what a graph allocated");
  return memory;
}

GraphMemory::GraphMemory(std::unique_ptr<Buffer> buffer) : Allocation(*buffer, nullptr), buffer_(std::move(buffer)) {
  changeUse(device, [&](GraphMemoryUse& use) { use.bytes += bytes; });
}

GraphMemory::~GraphMemory() {
  changeUse(device, [&](GraphMemoryUse& use) { use.bytes -= bytes; });
}

bool GraphMemory::live() {
  std::lock_guard lock(mutex_);
  return live_;
}

void GraphMemory::setLive(bool live) {
  std::lock_guard lock(mutex_);
  live_ = live;
  if (!live_ && !owned_) memoryMap().erase(*this);
}

void GraphMemory::disown() {
  std::lock_guard lock(mutex_);
  owned_ = false;
  if (!live_) memoryMap().erase(*this);
}

void GraphMemory::free(Stream* stream) {
  require(live(), "the graph's memory is not allocated");
  if (stream) {
    stream->context().keepUntil(stream->record(false), shared_from_this());
  } else {
    device.waitForAllWork();
  }
  setLive(false);
}

GraphMemoryUse graphMemoryUse(const Device& device) {
  return changeUse(device, [](GraphMemoryUse&) {});
}

void resetMostGraphMemory(const Device& device) {
  changeUse(device, [](GraphMemoryUse& use) { use.mostBytes = 0; });
}

}  // namespace ferry::driver
