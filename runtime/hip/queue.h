#pragma once

#include <deque>
#include <optional>

#include "runtime/hip/event.h"
#include "runtime/hip/shutdown.h"
#include "runtime/shared_parts.h"

namespace ferry::runtime::hip {

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Device& device, int ordinal, EventSupply& events, int priority);
  ~Queue() override;

  bool hasRoom() override;
  void copy(Address to, Address from, uint64_t bytes) override;
  void prefetch(Address start, uint64_t bytes, bool toHost) override;
  void copyRows(PitchedAddress to, PitchedAddress from, Extent extent) override;
  void fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) override;
  void launch(runtime::Kernel& kernel, const Launch& launch) override;
  void recordInto(std::shared_ptr<runtime::Event>& event, bool timed) override;
  void waitFor(const std::shared_ptr<runtime::Event>& event) override;
  bool idle() override;
  void synchronize() override;

 private:
  // An event that follows a stretch of commands.
  struct Checkpoint {
    std::shared_ptr<runtime::Event> event;
    bool afterFill = false;
  };

  // One of these comes before each command.
  void beforeWork(uint64_t argumentBytes = 0);
  void beforeRecord();
  void count(uint64_t argumentBytes);
  size_t mostCheckpoints() const;

  const DeviceInfo& info_;
  int ordinal_;
  EventSupply& events_;
  ArgumentStage argumentStage_;
  Owned<StreamHandle, &Api::hipStreamDestroy> stream_;
  std::optional<OpenStream> open_;
  uint32_t recordsInARow_ = 0;
  uint64_t ringBytesUsed_ = 0;  // Since the last checkpoint, as is `filled_`.
  bool filled_ = false;
  std::deque<Checkpoint> checkpoints_;  // Those that are not known to have finished, oldest first.
};

}  // namespace ferry::runtime::hip
