#pragma once

#include <optional>

#include "runtime/hip/event.h"
#include "runtime/hip/shutdown.h"
#include "runtime/shared_parts.h"

namespace ferry::runtime::hip {

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Device& device, int ordinal, EventSupply& events, int priority);
  ~Queue() override;

  void copy(Address to, Address from, uint64_t bytes) override;
  void copyAllocated(Address to, Address from, uint64_t bytes) override;
  void copyRows(PitchedAddress to, PitchedAddress from, Extent extent) override;
  void fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) override;
  void launch(runtime::Kernel& kernel, const Launch& launch) override;
  void recordInto(std::shared_ptr<runtime::Event>& event, bool timed) override;
  void waitFor(const std::shared_ptr<runtime::Event>& event) override;
  bool idle() override;
  void synchronize() override;

 private:
  void waitIfPageable(Address to, Address from);
  // One of these comes before each command.
  void beforeWork(uint64_t argumentBytes = 0);
  void beforeRecord();
  void protectFills(uint64_t argumentBytes);

  const DeviceInfo& info_;
  int ordinal_;
  EventSupply& events_;
  ArgumentStage argumentStage_;
  Owned<StreamHandle, &Api::hipStreamDestroy> stream_;
  std::optional<OpenStream> open_;
  uint32_t recordsInARow_ = 0;
  uint64_t ringBytesUsed_ = 0;  // Since the last checkpoint, as is `filled_`.
  bool filled_ = false;
  std::shared_ptr<runtime::Event> afterFills_;
};

}  // namespace ferry::runtime::hip
