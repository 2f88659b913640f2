#include "runtime/level_zero/event.h"

#include <utility>

#include "support/numbers.h"

namespace ferry::runtime::level_zero {

std::shared_ptr<EventBatch> EventSupply::take() {
  std::unique_lock lock(mutex_);
  if (free_.empty()) addBlock();
  EventBatch* batch = free_.back();
  free_.pop_back();
  lock.unlock();
  return {batch, [this](EventBatch* released) { recycle(released); }};
}

void EventSupply::addBlock() {
  auto block = std::make_unique<Block>();
  auto count = static_cast<uint32_t>(block->batches.size() * EventBatch::kEvents);
  block->words = context_.allocate(MemoryKind::Host, count * sizeof(uint64_t));
  ze_event_pool_desc_t pool{
      .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = count};
  ze_device_handle_t device = context_.device();
  ZE_CALL(zeEventPoolCreate, context_.handle(), &pool, 1, &device, Into(block->pool));

  // Host scope: whoever sees the signal sees the command's writes, so any event can end a synchronisation.
  // A list that waits for another's event drops its cached data only if the wait has a scope too.
  ze_event_desc_t description{
      .stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST, .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  for (EventBatch& batch : block->batches) {
    for (Event& event : batch.events) {
      ZE_CALL(zeEventCreate, block->pool.get(), &description, Into(event.handle_));
      event.context_ = &context_;
      event.batch_ = &batch;
      event.word_ = static_cast<uint64_t*>(block->words.get()) + description.index++;
    }
  }
  for (EventBatch& batch : blocks_.emplace_back(std::move(block))->batches) free_.push_back(&batch);
}

void EventSupply::recycle(EventBatch* batch) {
  for (Event& event : std::span(batch->events).first(std::exchange(batch->used, 0))) {
    if (api.zeEventHostReset(event.handle()) != ZE_RESULT_SUCCESS) return;
    event.finished_.store(false, std::memory_order_relaxed);
  }
  std::scoped_lock lock(mutex_);
  free_.push_back(batch);
}

void Event::settle(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_NOT_READY) return context_->checkStatus();
  context_->checkWait(result, call);
  finished_ = true;
}

bool Event::finished() {
  if (!finished_) settle(api.zeEventQueryStatus(handle()), "zeEventQueryStatus");
  return finished_;
}

// In slices, since the driver notices a fault only on this event's own engine, which may be waiting for another.
void Event::wait() {
  constexpr uint64_t kSliceNanoseconds = 200'000'000;
  while (!finished_) settle(api.zeEventHostSynchronize(handle(), kSliceNanoseconds), "zeEventHostSynchronize");
}

double Event::millisecondsSince(runtime::Event& earlier) {
  // The counter is narrower than 64 bits on most GPUs, and wraps.
  int64_t ticks = signExtend(*word_ - *static_cast<Event&>(earlier).word_, context_->properties().timestampBits);
  return static_cast<double>(ticks) * context_->properties().nanosecondsPerTick / 1e6;
}

}  // namespace ferry::runtime::level_zero
