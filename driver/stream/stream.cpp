#include "driver/stream/stream.h"

#include "driver/stream/event.h"
#include "runtime/ownership.h"

namespace ferry::driver {

Stream::Stream(std::shared_ptr<Context> context, unsigned flags, int priority)
    : flags(flags),
      priority(priority),
      context_(std::move(context)),
      tail_(std::make_shared<SyncPoint>(*context_, false)) {
  tail_->submit(nullptr);
}

void Stream::onHost(HostWork work) { add(Step(std::in_place_type<HostWork>, std::move(work))); }

void Stream::await(std::shared_ptr<SyncPoint> point) { add(Wait{std::move(point)}); }

std::shared_ptr<SyncPoint> Stream::record(bool timed) {
  StepLock adding(*this);
  return addSyncPoint(timed);
}

void Stream::record(Event& event) {
  StepLock adding(*this);
  // Making room may wait for the device, so it comes before the event's lock, which queries of the event need.
  if (!draining_ && queue_) context_->faultOnFailure([&] { queue_->makeRoom(); });
  std::lock_guard lock(event.mutex_);
  std::shared_ptr<SyncPoint>& point = event.point_;
  // Programs record one event again and again. If nothing else refers to its last record, that can simply be moved.
  if (!draining_ && runtime::isUnshared(point, point == tail_ ? 2 : 1) && point->belongsTo(*context_)) {
    signal(*point);
    tail_ = point;
  } else {
    point = addSyncPoint(event.timed);
  }
  if (event.captured) event.captured = false;
}

std::shared_ptr<SyncPoint> Stream::addSyncPoint(bool timed) {
  push(Signal{std::make_shared<SyncPoint>(*context_, timed)});
  return tail_;
}

std::shared_ptr<SyncPoint> Stream::tail() {
  std::lock_guard lock(mutex_);
  return tail_ ? tail_ : addSyncPoint(false);
}

bool Stream::heldByHost() {
  std::lock_guard lock(mutex_);
  return draining_;
}

const Block& Stream::gridWorkspace() {
  std::lock_guard lock(mutex_);
  if (!gridWorkspace_)
    gridWorkspace_ = std::make_unique<Block>(context_->device, MemoryKind::Device, kAllocationAlignment);
  return *gridWorkspace_;
}

void Stream::add(Step step) {
  auto order = takeOrder();
  addUnordered(std::move(step));
}

void Stream::addUnordered(Step step) {
  if (auto* wait = std::get_if<Wait>(&step); wait && wait->point->finished()) return;
  std::lock_guard lock(mutex_);
  push(std::move(step));
}

void Stream::push(Step step) {
  auto* signal = std::get_if<Signal>(&step);
  tail_ = signal ? signal->point : nullptr;
  if (!draining_ && !needsHost(step)) return perform(step);
  if (!draining_) {
    runInBackground([self = shared_from_this()] { self->drain(); });
    draining_ = true;
  }
  held_.push_back(std::move(step));
}

void Stream::hold(DeviceWork work) { held_.emplace_back(std::in_place_type<DeviceWork>, std::move(work)); }

bool Stream::needsHost(const Step& step) const {
  if (const auto* wait = std::get_if<Wait>(&step)) {
    return !wait->point->submitted() || &wait->point->device != &context_->device;
  }
  return std::holds_alternative<HostWork>(step);
}

void Stream::perform(Step& step) {
  if (auto* work = std::get_if<DeviceWork>(&step)) {
    if (!context_->failed()) (*work)(queue());
  } else if (auto* record = std::get_if<Signal>(&step)) {
    signal(*record->point);
  } else if (auto* wait = std::get_if<Wait>(&step)) {
    if (&wait->point->device != &context_->device) return wait->point->wait();
    if (const auto& event = wait->point->event()) queue().waitFor(event);
  } else {
    if (queue_) context_->faultOnFailure([&] { queue_->synchronize(); });
    context_->readStatus();
    if (processState() == CUDA_SUCCESS) std::get<HostWork>(step)();
  }
}

void Stream::signal(SyncPoint& point) {
  try {
    point.submitTo(queue());
  } catch (...) {
    context_->fault(currentFailure());
    point.submit(nullptr);
  }
}

void Stream::drain() {
  while (true) {
    std::unique_lock lock(mutex_);
    draining_ = !held_.empty();
    if (!draining_) return;
    Step step = std::move(held_.front());
    held_.pop_front();
    lock.unlock();
    context_->faultOnFailure([&] { perform(step); });
  }
}

void Stream::createQueue() { queue_ = context_->device.native().createQueue(-priority); }

std::shared_ptr<Stream> findStream(CUstream handle) {
  ThreadState& thread = thisThread();
  refuseInHostFunction(thread);
  if (!isDefaultStream(handle)) {
    auto stream = find<Stream>(handle);
    stream->context().checkHealth();
    return stream;
  }
  auto context = currentContext();
  if (handle ? handle == CU_STREAM_LEGACY : !thread.nullMeansPerThread) return context->legacyStream();
  auto stream = thread.ownStreams[context->id].lock();
  if (!stream) thread.ownStreams[context->id] = stream = context->createStream(CU_STREAM_DEFAULT, kLeastPriority);
  return stream;
}

}  // namespace ferry::driver
