// Every command has an event. A queue takes events a batch at a time, so that most commands allocate and lock
// nothing, and a batch is used again once nobody refers to any of its events.
#pragma once

#include <atomic>
#include <mutex>

#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

struct EventBatch;

class Event final : public runtime::Event {
 public:
  ze_event_handle_t handle() const { return handle_.get(); }
  // Host memory for the command that signals this: for a timed record to write, or for a fill to read.
  uint64_t* word() const { return word_; }
  const EventBatch& batch() const { return *batch_; }

  // Does not ask the device.
  bool knownToHaveFinished() const { return finished_; }
  bool finished() override;
  void wait() override;
  double millisecondsSince(runtime::Event& earlier) override;

 private:
  friend class EventSupply;

  // Acts on the result of a query or a wait.
  void settle(ze_result_t result, const char* call);

  const Context* context_ = nullptr;
  const EventBatch* batch_ = nullptr;
  Owned<ze_event_handle_t, &Api::zeEventDestroy> handle_;
  uint64_t* word_ = nullptr;
  std::atomic<bool> finished_ = false;
};

struct EventBatch {
  // Not more, because a program that keeps one event keeps its whole batch.
  static constexpr size_t kEvents = 32;

  std::array<Event, kEvents> events;
  size_t used = 0;
};

class EventSupply {
 public:
  explicit EventSupply(const Context& context) : context_(context) {}

  // Hold it for as long as an unfinished command may signal one of its events, or wait for one.
  std::shared_ptr<EventBatch> take();

 private:
  struct Block {
    Context::Memory words;
    Owned<ze_event_pool_handle_t, &Api::zeEventPoolDestroy> pool;
    std::array<EventBatch, 8> batches;
  };

  void addBlock();
  void recycle(EventBatch* batch);

  const Context& context_;
  std::mutex mutex_;
  std::vector<EventBatch*> free_;
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace ferry::runtime::level_zero
