#include "driver/stream/stream.h"

#include "driver/core/background.h"
#include "driver/stream/event.h"
#include "runtime/ownership.h"

namespace ferry::driver {
namespace {

// Bounds the memory of a host that runs far ahead. NVIDIA's driver makes it wait much sooner.
constexpr size_t kLongestBacklog = 16384;

}  // namespace

Stream::Stream(std::shared_ptr<Context> context, unsigned flags, int priority, Role role)
    : flags(flags),
      priority(priority),
      context_(std::move(context)),
      role_(role),
      mutex_(blocking() ? context_->order.mutex : ownMutex_) {}

// A stream outlives its work.
Stream::~Stream() {
  if (queue_.native) quietly([&] { context_->device.returnQueue(std::move(queue_)); });
}

void Stream::onHost(HostWork work) {
  std::unique_lock lock = lockInOrder();
  bool followsAnother = !backlog_.empty() && std::holds_alternative<HostStep>(backlog_.back());
  hold(HostStep{followsAnother ? nullptr : lockedTail(), std::move(work)});
}

void Stream::onThisThread(const HostWork& work) {
  auto done = std::make_shared<SyncPoint>(*context_, false);
  std::unique_lock lock = lockInOrder();
  std::shared_ptr<SyncPoint> before = lockedTail();
  hold(Wait{done});
  tail_ = done;
  lock.unlock();

  std::unique_ptr<SyncPoint, void (*)(SyncPoint*)> resume(done.get(), [](SyncPoint* point) {
    point->submit(nullptr);
    pollSoon();
  });
  context_->synchronize({before});
  work();
}

void Stream::finishOnQueue(const DeviceWork& work) {
  work(queue());
  queue_.native->synchronize();
}

void Stream::await(std::shared_ptr<SyncPoint> point) {
  std::unique_lock lock = lockInOrder();
  addWait(std::move(point));
}

std::shared_ptr<SyncPoint> Stream::record(bool timed) {
  std::unique_lock lock = lockInOrder();
  return timed ? addSignal(true) : lockedTail();
}

void Stream::record(Event& event) {
  if (event.shared) return event.recordForAll(*this);
  CompileStalls::Position position = event.timed ? context_->stalls.noteTimedRecord(*this) : CompileStalls::Position{};
  std::unique_lock lock = lockInOrder();
  std::lock_guard eventLock(event.mutex_);
  std::shared_ptr<SyncPoint>& point = event.latest_.point;
  // Programs record one event again and again. If nothing else refers to its last record, that can simply be moved.
  if (backlog_.empty() && runtime::isUnshared(point, point == tail_ ? 2 : 1) && point->belongsTo(*context_) &&
      hasRoom()) {
    signal(*point);
    if (tail_ != point) tail_ = point;
  } else {
    point = addSignal(event.timed);
  }
  event.latest_.position = position;
  if (event.captured) event.captured = false;
}

void Stream::awaitUnordered(std::shared_ptr<SyncPoint> point) {
  std::lock_guard lock(mutex_);
  addWait(std::move(point));
}

std::shared_ptr<SyncPoint> Stream::timestamp() {
  std::lock_guard lock(mutex_);
  std::shared_ptr<SyncPoint> before = tail_, point = addSignal(true);
  if (backlog_.empty()) tail_ = std::move(before);  // A stream that was idle must not seem busy.
  return point;
}

std::shared_ptr<SyncPoint> Stream::tail() {
  std::lock_guard lock(mutex_);
  return lockedTail();
}

SyncPoints Stream::end() {
  std::lock_guard lock(mutex_);
  SyncPoints points{lockedTail()};
  if (!isLegacy()) return points;
  for (const auto& ahead : context_->order.ahead) {
    if (auto other = ahead.lock()) points.push_back(other->lockedTail());
  }
  return points;
}

bool Stream::holdsWork() {
  std::unique_lock lock = lockInOrder();
  return !backlog_.empty();
}

const Buffer& Stream::gridWorkspace() {
  std::lock_guard lock(workspaceMutex_);
  if (!gridWorkspace_) gridWorkspace_.emplace(context_->device, MemoryKind::Device, kAllocationAlignment);
  return *gridWorkspace_;
}

const Buffer& Stream::sharedOverflow() {
  constexpr uint64_t kBytes = 32 << 20;  // For some 900 blocks at least, which is more than any GPU runs at once.
  std::lock_guard lock(workspaceMutex_);
  if (!sharedOverflow_) sharedOverflow_.emplace(context_->device, MemoryKind::Device, kBytes);
  return *sharedOverflow_;
}

std::unique_lock<std::mutex> Stream::lockInOrder() {
  std::unique_lock lock(mutex_);
  require(!context_->withdrawn(), "the context has been destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
  LegacyOrder& order = context_->order;
  if (isLegacy()) {
    for (; !order.ahead.empty(); order.ahead.pop_back()) {
      auto other = order.ahead.back().lock();
      if (!other) continue;  // A stream outlives its work.
      addWait(other->lockedTail());
      other->aheadOfLegacy_ = false;
    }
    ++order.legacySteps;
  } else if (blocking()) {
    if (legacyStepsSeen_ != order.legacySteps) addWait(context_->legacyStream()->lockedTail());
    legacyStepsSeen_ = order.legacySteps;
    if (!aheadOfLegacy_) {
      // Pruning only before the vector would grow keeps its cost constant for each stream.
      if (order.ahead.size() == order.ahead.capacity()) std::erase_if(order.ahead, [](auto& s) { return s.expired(); });
      order.ahead.push_back(weak_from_this());
    }
    aheadOfLegacy_ = true;
  }
  return lock;
}

std::shared_ptr<SyncPoint> Stream::addSignal(bool timed) {
  auto point = std::make_shared<SyncPoint>(*context_, timed);
  add(Signal{point});
  return tail_ = std::move(point);
}

void Stream::addWait(std::shared_ptr<SyncPoint> point) {
  if (!point->finished()) add(Wait{std::move(point)});
}

std::shared_ptr<SyncPoint> Stream::lockedTail() { return tail_ ? tail_ : addSignal(false); }

void Stream::add(Step step) {
  if (!backlog_.empty() || !isReady(step)) return hold(std::move(step));
  perform(step);
  tail_.reset();
}

void Stream::hold(Step step) {
  backlog_.push_back(std::move(step));
  try {
    if (backlog_.size() == 1) pollBacklog();
  } catch (...) {
    backlog_.clear();
    throw;
  }
  tail_.reset();
  if (backlog_.size() >= kLongestBacklog) backlogIsFull_ = true;
}

bool Stream::hasRoom() {
  bool room = true;
  if (queue_.native) context_->faultOnFailure([&] { room = queue_.native->hasRoom(); });
  return room;
}

bool Stream::isReady(const Step& step) {
  if (const auto* host = std::get_if<HostStep>(&step)) return !host->after || host->after->finished();
  if (const auto* wait = std::get_if<Wait>(&step)) {
    if (wait->point->finished()) return true;
    if (!wait->point->submitted() || &wait->point->device != &context_->device) return false;
  }
  return hasRoom();
}

void Stream::perform(Step& step) {
  if (auto* work = std::get_if<DeviceWork>(&step)) {
    if (!context_->failed()) (*work)(queue());
  } else if (auto* record = std::get_if<Signal>(&step)) {
    signal(*record->point);
  } else if (SyncPoint& point = *std::get<Wait>(step).point; !point.knownToHaveFinished()) {
    queue().waitFor(point.event());
  }
}

void Stream::signal(SyncPoint& point) {
  if (!queue_.native && !point.timed) return point.submit(nullptr);
  try {
    point.submitTo(queue());
  } catch (...) {
    // A lack of memory passes, so it fails only the call. A step from the backlog has no call to fail.
    Outcome outcome = currentFailure();
    if (outcome.result == CUDA_ERROR_OUT_OF_MEMORY && backlog_.empty()) throw;
    context_->fault(outcome);
    point.submit(nullptr);
  }
}

runtime::Queue& Stream::queue() {
  if (!queue_.native) queue_ = context_->device.takeQueue(-priority);
  return *queue_.native;
}

Stream::Front Stream::performReadySteps(bool frontIsDone) {
  std::vector<Step> done;  // Are destroyed after the lock is released.
  std::lock_guard lock(mutex_);
  auto pop = [&] {
    done.push_back(std::move(backlog_.front()));
    backlog_.pop_front();
    if (backlog_.size() == kLongestBacklog / 2 && backlogIsFull_.exchange(false)) backlogIsFull_.notify_all();
  };
  if (frontIsDone) pop();
  for (; !backlog_.empty(); pop()) {
    Step& step = backlog_.front();
    if (!isReady(step)) return Front::NotReady;
    if (std::holds_alternative<HostStep>(step)) return Front::HostWork;
    context_->faultOnFailure([&] { perform(step); });
  }
  return Front::Nothing;
}

void Stream::pollBacklog() {
  pollUntil([self = shared_from_this()] {
    Front front = self->performReadySteps(false);
    if (front == Front::HostWork) runInBackground([self] { self->runHostWork(); });
    return front != Front::NotReady;
  });
}

void Stream::runHostWork() {
  Front front = Front::HostWork;
  for (; front == Front::HostWork; front = performReadySteps(true)) {
    std::unique_lock lock(mutex_);
    HostWork work = std::move(std::get<HostStep>(backlog_.front()).work);
    lock.unlock();
    context_->faultOnFailure([&] {
      context_->readStatus();
      if (processState() == CUDA_SUCCESS) work();
    });
  }
  if (front == Front::NotReady) pollBacklog();
}

std::shared_ptr<Stream> findStream(CUstream handle) {
  if (!isDefaultStream(handle)) {
    refuseInHostFunction();
    auto stream = find<Stream>(handle);
    stream->context().checkHealth();
    return stream;
  }
  auto context = currentContext();
  ThreadState& thread = thisThread();
  if (handle ? handle == CU_STREAM_LEGACY : !thread.nullMeansPerThread) return context->legacyStream();
  auto stream = thread.ownStreams[context->id].lock();
  if (!stream) thread.ownStreams[context->id] = stream = context->createStream(CU_STREAM_DEFAULT, kLeastPriority);
  return stream;
}

}  // namespace ferry::driver
