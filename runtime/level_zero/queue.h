// An immediate command list. Where the driver has in-order lists, a launch signals no event: on many GPUs each signal
// flushes the cache. Any other list may run its commands in any order, so each waits for its predecessor's event.
#pragma once

#include <deque>

#include "runtime/level_zero/event.h"

namespace ferry::runtime::level_zero {

class Queue final : public runtime::Queue {
 public:
  Queue(runtime::Device& device, const Context& context, EventSupply& events, uint32_t group, int priority);
  ~Queue() override;

  bool hasRoom() override;
  void copy(Address to, Address from, uint64_t bytes) override;
  void copyRows(PitchedAddress to, PitchedAddress from, Extent extent) override;
  void fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) override;
  void launch(runtime::Kernel& kernel, const Launch& launch) override;
  void recordInto(std::shared_ptr<runtime::Event>& event, bool timed) override;
  void waitFor(const std::shared_ptr<runtime::Event>& event) override;
  bool idle() override;
  void synchronize() override;

 private:
  // The consecutive commands that share one batch of events. It keeps what they use alive until they have finished.
  struct Segment {
    std::shared_ptr<EventBatch> batch;
    std::vector<std::shared_ptr<runtime::Event>> awaited;
  };

  enum class Signal : uint8_t { Always, IfNeededForOrder };

  // `call` is given the new command's event, then the three arguments that close every zeCommandListAppend call.
  // The command waits for `other` too.
  template <class Call>
  void append(Call call, Signal signal = Signal::Always, const Event* other = nullptr);
  void appendBarrier(const Event* other);
  // The last command will then be one that signals.
  void signalLast();
  // The next command will then belong to the last segment.
  void makeRoom() {
    if (open_->used == EventBatch::kEvents) openSegment();
  }
  void openSegment();
  void dropFinishedSegments();
  bool regionCopyReaches(Address end) const;

  const Context& context_;
  const bool inOrder_;
  EventSupply& events_;
  ArgumentStage argumentStage_;
  std::deque<Segment> inFlight_;
  EventBatch* open_ = nullptr;  // That of the last segment.
  Event* last_ = nullptr;       // Null before the first command.
  bool lastSignals_ = true;
  bool hasFilled_ = false;  // Since the driver last tidied up.
  Owned<ze_command_list_handle_t, &Api::zeCommandListDestroy> list_;
};

}  // namespace ferry::runtime::level_zero
