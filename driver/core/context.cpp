#include "driver/core/context.h"

#include <algorithm>

#include "driver/memory/pool.h"
#include "driver/stream/stream.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

// In the order of CUlimit.
constexpr size_t kDefaultLimits[] = {abi::Variant().stackBytes, 1 << 20, 8 << 20, 2, 2048, 64, 0};
constexpr size_t kMaxStackBytes = 512 << 10, kStackAlignment = 16;

Outcome outcomeOf(unsigned kernelError) {
  switch (kernelError) {
    case kFerryAssert: return {CUDA_ERROR_ASSERT, "an assertion failed in a kernel"};
    case kFerryStackOverflow:
      return {CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel overran its stack; raise CU_LIMIT_STACK_SIZE", true};
    case kFerryOutsideSurface: return {CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel reached outside a surface"};
    case kFerryBadFree: return {CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel freed memory that malloc had not given it", true};
    case kFerryTooManyChildren:
      return {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
              "a grid launched more work than can wait for its end; raise cudaLimitDevRuntimePendingLaunchCount", true};
    default: return {CUDA_ERROR_LAUNCH_FAILED, "a kernel ran a trap instruction"};
  }
}

void checkLimitName(CUlimit which) {
  require(static_cast<unsigned>(which) < CU_LIMIT_MAX, "the limit is unknown");
  require(which < std::size(kDefaultLimits), "the device has no such limit", CUDA_ERROR_UNSUPPORTED_LIMIT);
}

}  // namespace

std::shared_ptr<Context> Context::open(Device& device, unsigned flags, CUcontext handle) {
  auto context = std::make_shared<Context>(device, flags);
  auto legacy = std::make_shared<Stream>(context, CU_STREAM_DEFAULT, kLeastPriority, Stream::Role::Legacy);
  context->order.legacy = context->streams_[legacy->id] = legacy;
  publishObject(context, nullptr, handle ? addressOf(handle) : freshNumber());
  return context;
}

Context::Context(Device& device, unsigned flags)
    : device(device), flags(flags), status_(device, MemoryKind::Host, sizeof(FerryStatus)) {
  *pointerTo<FerryStatus>(status_.start) = {};
  std::ranges::copy(kDefaultLimits, limits_.begin());
}

void Context::close() {
  refuseInHostFunction();
  waitForAllWork();
  readStatus();
  releaseFinished();
  withdraw(*this);
  memoryMap().eraseIf([&](const Allocation& allocation) { return allocation.context == handle(); });
  quietly([&] { device.native().releaseFreedMemory(); });
  decltype(streams_) streams;  // Are destroyed after the lock is released.
  std::lock_guard lock(streamsMutex_);
  streams.swap(streams_);
}

size_t Context::limit(CUlimit which) const {
  checkLimitName(which);
  return limits_[which];
}

void Context::setLimit(CUlimit which, size_t value) {
  checkLimitName(which);
  systemCalls.checkChangeable(which);
  if (which == CU_LIMIT_STACK_SIZE) {
    require(value <= kMaxStackBytes, "a thread's stack may have 512 KiB at most");
    value = alignUp(value, kStackAlignment);
  }
  if (which != CU_LIMIT_PERSISTING_L2_CACHE_SIZE) limits_[which] = value;  // No cache can be set aside.
}

std::shared_ptr<Stream> Context::legacyStream() const {
  auto legacy = order.legacy.lock();
  require(legacy != nullptr, "the context has been destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return legacy;
}

std::shared_ptr<Stream> Context::createStream(unsigned flags, int priority) {
  auto stream = std::make_shared<Stream>(shared_from_this(), flags, priority);
  std::lock_guard lock(streamsMutex_);
  for (const auto& point : awaitedByAll_) stream->awaitUnordered(point);
  return streams_[stream->id] = stream;
}

void Context::retire(Stream& stream) {
  // In this order, so that endOfAllWork finds its work in one place or the other.
  keepUntil(stream.tail(), stream.shared_from_this());
  std::lock_guard lock(streamsMutex_);
  streams_.erase(stream.id);
}

std::vector<std::shared_ptr<Stream>> Context::streams() {
  std::vector<std::shared_ptr<Stream>> all;
  std::lock_guard lock(streamsMutex_);
  for (const auto& [id, stream] : streams_) all.push_back(stream);
  return all;
}

void Context::awaitInAllStreams(std::shared_ptr<SyncPoint> point) {
  std::lock_guard lock(streamsMutex_);
  for (const auto& [id, stream] : streams_) stream->awaitUnordered(point);
  std::erase_if(awaitedByAll_, [](const auto& earlier) { return earlier->finished(); });
  awaitedByAll_.push_back(std::move(point));
}

SyncPoints Context::endOfAllWork() {
  SyncPoints points;
  for (const auto& stream : streams()) points.push_back(stream->tail());
  std::lock_guard lock(keptMutex_);
  for (const Kept& kept : kept_) points.push_back(kept.until);  // Those of retired streams are among them.
  return points;
}

void Context::synchronize(const SyncPoints& points) {
  refuseInHostFunction();
  for (const auto& point : points) point->wait();
  afterWaiting();
}

bool Context::finished(const SyncPoints& points) {
  if (!std::ranges::all_of(points, &SyncPoint::finished)) return false;
  afterWaiting();
  return true;
}

void Context::afterWaiting() {
  readStatus();
  releaseFinished();
  trimPoolsToThreshold(device);
  checkHealth();
}

void Context::waitForAllWork() {
  refuseInHostFunction();
  for (const auto& point : endOfAllWork()) point->wait();
  systemCalls.flush();
}

bool Context::idle() { return std::ranges::all_of(endOfAllWork(), &SyncPoint::finished); }

void Context::keepUntil(std::shared_ptr<SyncPoint> point, std::shared_ptr<const void> object) {
  std::vector<Kept> released;  // Are destroyed after the lock is released.
  std::lock_guard lock(keptMutex_);
  for (; !kept_.empty() && kept_.front().until->finished(); kept_.pop_front()) {
    released.push_back(std::move(kept_.front()));
  }
  kept_.push_back({std::move(point), std::move(object)});
}

void Context::releaseFinished() {
  std::vector<std::shared_ptr<const void>> released;  // Are destroyed after the lock is released.
  std::lock_guard lock(keptMutex_);
  std::erase_if(kept_, [&](const Kept& kept) {
    bool finished = kept.until->finished();
    if (finished) released.push_back(kept.object);
    return finished;
  });
}

void Context::fault(const Outcome& outcome) {
  CUresult healthy = CUDA_SUCCESS;
  if (stickyError_.compare_exchange_strong(healthy, outcome.result)) {
    // During exit the vendors' runtimes go away under unfinished work.
    log(outcome.loud && processState() == CUDA_SUCCESS ? LogLevel::Error : LogLevel::Info, outcome.message);
  }
}

void Context::readStatus() {
  unsigned error = std::atomic_ref(pointerTo<FerryStatus>(status_.start)->error).load();
  systemCalls.flush();
  if (error != kFerryNoError) fault(outcomeOf(error));
}

std::shared_ptr<Context> currentContextEvenIfFailed() {
  refuseInHostFunction();
  CUcontext handle = thisThread().currentContext();
  require(handle, "the thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
  return find<Context>(handle, CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

std::shared_ptr<Context> currentContext() {
  auto context = currentContextEvenIfFailed();
  context->checkHealth();
  return context;
}

std::shared_ptr<Context> findContext(CUcontext handle) { return find<Context>(handle, CUDA_ERROR_INVALID_CONTEXT); }

std::shared_ptr<Context> findContextOrCurrent(CUcontext handle) {
  return handle ? findContext(handle) : currentContextEvenIfFailed();
}

}  // namespace ferry::driver
