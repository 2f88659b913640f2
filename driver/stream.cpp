#include "driver/stream.h"

#include "driver/event.h"
#include "runtime/ownership.h"

namespace ferry::driver {

Stream::Stream(std::shared_ptr<Context> context, unsigned flags, int priority)
    : flags(flags), priority(priority), context_(std::move(context)), tail_(std::make_shared<Mark>(*context_, false)) {
  tail_->submit(nullptr);
}

void Stream::onHost(HostWork work) { add(Step(std::in_place_type<HostWork>, std::move(work))); }

void Stream::await(std::shared_ptr<Mark> mark) { add(Wait{std::move(mark)}); }

std::shared_ptr<Mark> Stream::record(bool timed) {
  Turn turn(*this);
  return addMark(timed);
}

void Stream::record(Event& event) {
  Turn turn(*this);
  // That may wait for the device, and meanwhile other threads may ask about the event.
  if (!draining_ && queue_) context_->faultOnFailure([&] { queue_->makeRoom(); });
  std::lock_guard lock(event.mutex_);
  std::shared_ptr<Mark>& mark = event.mark_;
  // Programs record one event again and again. If nothing else refers to its last record, that can simply be moved.
  if (!draining_ && runtime::isUnshared(mark, mark == tail_ ? 2 : 1) && mark->belongsTo(*context_)) {
    signal(*mark);
    tail_ = mark;
  } else {
    mark = addMark(event.timed);
  }
  if (event.captured) event.captured = false;
}

std::shared_ptr<Mark> Stream::addMark(bool timed) {
  push(Signal{std::make_shared<Mark>(*context_, timed)});
  return tail_;
}

std::shared_ptr<Mark> Stream::tail() {
  std::lock_guard lock(mutex_);
  return tail_ ? tail_ : addMark(false);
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
  if (auto* wait = std::get_if<Wait>(&step); wait && wait->mark->finished()) return;
  std::lock_guard lock(mutex_);
  push(std::move(step));
}

void Stream::push(Step step) {
  auto* signal = std::get_if<Signal>(&step);
  tail_ = signal ? signal->mark : nullptr;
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
    return !wait->mark->submitted() || &wait->mark->device != &context_->device;
  }
  return std::holds_alternative<HostWork>(step);
}

void Stream::perform(Step& step) {
  if (auto* work = std::get_if<DeviceWork>(&step)) {
    if (!context_->failed()) (*work)(queue());
  } else if (auto* point = std::get_if<Signal>(&step)) {
    signal(*point->mark);
  } else if (auto* wait = std::get_if<Wait>(&step)) {
    if (&wait->mark->device != &context_->device) return wait->mark->wait();
    if (const auto& event = wait->mark->event()) queue().waitFor(event);
  } else {
    if (queue_) context_->faultOnFailure([&] { queue_->synchronize(); });
    context_->readStatus();
    if (processState() == CUDA_SUCCESS) std::get<HostWork>(step)();
  }
}

void Stream::signal(Mark& mark) {
  try {
    mark.submitTo(queue());
  } catch (...) {
    context_->fault(currentFailure());
    mark.submit(nullptr);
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
