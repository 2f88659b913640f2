#include "runtime/level_zero/queue.h"

#include <limits>
#include <utility>

#include "runtime/level_zero/extensions.h"
#include "runtime/level_zero/kernel.h"
#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

// Bounds the events of a host that runs far ahead of the device.
constexpr size_t kMaxCommandsInFlight = 16384;

// Intel's driver, as of 26.27, crashes if the device has no memory for a new command list's rings and heaps. Its count
// of free bytes reaches 0 well before that, so a trial allocation decides.
void requireMemoryForQueue(runtime::Device& device, const Context& context) {
  constexpr uint64_t kEnoughBytes = 16 << 20;
  if (device.freeBytes().value_or(kEnoughBytes) < kEnoughBytes) context.allocate(MemoryKind::Device, kEnoughBytes);
}

}  // namespace

Queue::Queue(runtime::Device& device, const Context& context, EventSupply& events, uint32_t group, int priority)
    : context_(context), inOrder_(context.properties().queueFlags & kInOrder), events_(events), argumentStage_(device) {
  requireMemoryForQueue(device, context);
  ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                      .ordinal = group,
                                      .flags = context.properties().queueFlags,
                                      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                      .priority = priority > 0   ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
                                                  : priority < 0 ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW
                                                                 : ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
  ZE_CALL(zeCommandListCreateImmediate, context.handle(), context.device(), &description, Into(list_));
  openSegment();  // Now, so that an untimed record never needs memory.
}

Queue::~Queue() {
  try {
    synchronize();
  } catch (const Error&) {
    static_cast<void>(list_.release());  // The device is lost, and Intel's driver would wait for it.
  }
}

bool Queue::hasRoom() {
  auto full = [&] { return inFlight_.size() * EventBatch::kEvents >= kMaxCommandsInFlight; };
  if (full()) dropFinishedSegments();
  return !full();
}

void Queue::openSegment() {
  dropFinishedSegments();
  open_ = inFlight_.emplace_back(events_.take()).batch.get();
}

void Queue::dropFinishedSegments() {
  // The first command of a segment still refers to the last event of the one before.
  bool drained = last_ && last_->knownToHaveFinished() && open_->used;
  while (inFlight_.size() > 1 && (drained || inFlight_[1].batch->events.front().finished())) inFlight_.pop_front();
  // Nothing else makes Intel's driver give back the buffers that hold the patterns of fills.
  if (drained && inOrder_ && std::exchange(hasFilled_, false)) api.zeCommandListHostSynchronize(list_.get(), 0);
}

template <class Call>
void Queue::append(Call call, Signal signal, const Event* other) {
  context_.requireAlive();
  makeRoom();
  EventBatch& batch = *open_;
  Event& done = batch.events[batch.used];
  ze_event_handle_t waits[2];
  uint32_t waitCount = 0;
  if (last_ && !inOrder_) waits[waitCount++] = last_->handle();
  if (other) waits[waitCount++] = other->handle();
  // A segment's first event tells when the one before has finished.
  const bool signals = signal == Signal::Always || !inOrder_ || batch.used == 0;
  call(done, signals ? done.handle() : nullptr, waitCount, waitCount ? waits : nullptr);
  lastSignals_ = signals;
  ++batch.used;
  last_ = &done;
}

void Queue::appendBarrier(const Event* other) {
  append([&](Event&, auto... order) { ZE_CALL(zeCommandListAppendBarrier, list_.get(), order...); }, Signal::Always,
         other);
}

void Queue::signalLast() {
  if (!lastSignals_) appendBarrier(nullptr);
}

void Queue::copy(Address to, Address from, uint64_t bytes) {
  if (!bytes) return;
  append([&](Event&, auto... order) {
    ZE_CALL(zeCommandListAppendMemoryCopy, list_.get(), pointer(to), pointer(from), bytes, order...);
  });
}

// Intel's driver, as of 26.27, cuts a pointer's offset in its allocation to 32 bits when it copies a region.
bool Queue::regionCopyReaches(Address end) const {
  void* base = nullptr;
  return api.zeMemGetAddressRange(context_.handle(), pointer(end - 1), &base, nullptr) != ZE_RESULT_SUCCESS ||
         end - addressOf(base) <= std::numeric_limits<uint32_t>::max();
}

void Queue::copyRows(PitchedAddress to, PitchedAddress from, Extent extent) {
  if (!extent.rowBytes || !extent.rows || !extent.slices) return;
  // A region is described, and addressed by the device, in 32 bits.
  auto fits = [&](const PitchedAddress& side) {
    uint64_t span = (extent.slices - 1) * side.slicePitch + extent.rows * side.rowPitch;
    return span <= std::numeric_limits<uint32_t>::max() &&
           regionCopyReaches(side.start + span - side.rowPitch + extent.rowBytes);
  };
  if (extent.slices == 1 && extent.rows == 1) return copy(to.start, from.start, extent.rowBytes);
  if (!fits(to) || !fits(from)) {
    bool bySlices = extent.slices > 1;
    uint64_t& count = bySlices ? extent.slices : extent.rows;
    uint64_t half = count / 2, rest = count - half;
    count = half;
    copyRows(to, from, extent);
    for (PitchedAddress* side : {&to, &from}) side->start += half * (bySlices ? side->slicePitch : side->rowPitch);
    count = rest;
    return copyRows(to, from, extent);
  }
  bool flat = extent.slices == 1;
  ze_copy_region_t region{.width = static_cast<uint32_t>(extent.rowBytes),
                          .height = static_cast<uint32_t>(extent.rows),
                          .depth = flat ? 0 : static_cast<uint32_t>(extent.slices)};
  append([&](Event&, auto... order) {
    ZE_CALL(zeCommandListAppendMemoryCopyRegion, list_.get(), pointer(to.start), &region, to.rowPitch,
            flat ? 0 : to.slicePitch, pointer(from.start), &region, from.rowPitch, flat ? 0 : from.slicePitch,
            order...);
  });
}

void Queue::fill(Address to, uint32_t pattern, uint32_t patternBytes, uint64_t bytes) {
  if (!bytes) return;
  append([&](Event& done, auto... order) {
    *done.word() = pattern;  // The specification does not say that the call copies it.
    ZE_CALL(zeCommandListAppendMemoryFill, list_.get(), pointer(to), done.word(), patternBytes, bytes, order...);
  });
  hasFilled_ = true;
}

void Queue::launch(runtime::Kernel& anyKernel, const Launch& launch) {
  auto& kernel = static_cast<Kernel&>(anyKernel);
  std::span<const std::byte> firstArgument = argumentStage_.firstArgument(*this, kernel.layout(), launch);
  ze_group_count_t groups{launch.grid.x, launch.grid.y, launch.grid.z};
  append(
      [&](Event&, auto... order) {
        auto lock = kernel.prepare(launch, firstArgument);
        if (launch.cooperative) {
          ZE_CALL(zeCommandListAppendLaunchCooperativeKernel, list_.get(), kernel.handle(), &groups, order...);
        } else {
          ZE_CALL(zeCommandListAppendLaunchKernel, list_.get(), kernel.handle(), &groups, order...);
        }
      },
      Signal::IfNeededForOrder);
}

void Queue::recordInto(std::shared_ptr<runtime::Event>& event, bool timed) {
  if (timed) {
    append([&](Event& done, auto... order) {
      ZE_CALL(zeCommandListAppendWriteGlobalTimestamp, list_.get(), done.word(), order...);
    });
  } else if (!last_ || !lastSignals_ || !open_->used) {  // A refused command may have opened a segment.
    appendBarrier(nullptr);
  }
  // A pointer to an event shares ownership of its batch. If the old one has this batch, its reference is reused.
  if (event && &static_cast<Event&>(*event).batch() == open_) {
    event = {std::move(event), last_};
  } else {
    event = {inFlight_.back().batch, last_};
  }
}

void Queue::waitFor(const std::shared_ptr<runtime::Event>& event) {
  if (event->finished()) return;
  makeRoom();
  inFlight_.back().awaited.push_back(event);
  appendBarrier(static_cast<const Event*>(event.get()));
}

bool Queue::idle() {
  signalLast();
  return !last_ || last_->finished();
}

void Queue::synchronize() {
  signalLast();
  if (last_) last_->wait();
}

}  // namespace ferry::runtime::level_zero
