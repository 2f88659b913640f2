#include "driver/core/device.h"

#include <algorithm>

#include "driver/core/context.h"
#include "support/threads.h"

namespace ferry::driver {

Device::Device(CUdevice ordinal, std::unique_ptr<runtime::Device> native)
    : ordinal_(ordinal), native_(std::move(native)), primaryHandle_(std::bit_cast<CUcontext>(freshNumber())) {
  for (MemoryKind kind : {MemoryKind::Device, MemoryKind::Host, MemoryKind::Managed, MemoryKind::Uncached})
    allocators_.try_emplace(kind, *native_, kind);
}

uint32_t Device::maxThreadsPerBlock() const { return std::min(info().maxThreadsPerBlock, abi::kMaxThreadsPerBlock); }

uint32_t Device::sharedBytesPerBlock() const {
  constexpr uint32_t kWithoutOptIn = 48 << 10;
  return kWithoutOptIn;
}

uint32_t Device::maxSharedBytesPerBlock() const { return std::max(info().sharedBytesPerBlock, abi::kMaxSharedBytes); }

void Device::reach(Device& peer) {
  std::lock_guard lock(reachedMutex_);
  if (std::ranges::count(reached_, &peer)) return;
  native_->reach(*peer.native_);
  reached_.push_back(&peer);
}

bool Device::reaches(const Device& peer) const {
  std::lock_guard lock(reachedMutex_);
  return std::ranges::count(reached_, &peer);
}

// HIP deals its few hardware queues out in turn. So the oldest spare goes first, or two streams might share one
// needlessly.
NumberedQueue Device::takeQueue(int priority) {
  std::unique_lock lock(spareQueuesMutex_);
  if (auto oldest = spareQueues_.lower_bound({priority, 0});
      oldest != spareQueues_.end() && oldest->first.first == priority) {
    auto spare = spareQueues_.extract(oldest);
    return {priority, spare.key().second, std::move(spare.mapped())};
  }
  const uint64_t number = queuesCreated_++;
  lock.unlock();
  const InternalThreadScope scope;  // A vendor's runtime may start a thread for it.
  return {priority, number, native_->createQueue(priority)};
}

void Device::returnQueue(NumberedQueue queue) {
  constexpr size_t kMostKept = 64;
  std::lock_guard lock(spareQueuesMutex_);
  if (spareQueues_.size() < kMostKept) spareQueues_[{queue.priority, queue.number}] = std::move(queue.native);
}

template <class Work>
void Device::runNow(Work work) {
  std::unique_ptr<runtime::Queue> queue;
  if (std::lock_guard lock(spareQueuesMutex_); !spareSideQueues_.empty()) {
    queue = std::move(spareSideQueues_.back());
    spareSideQueues_.pop_back();
  }
  if (!queue) {
    const InternalThreadScope scope;
    queue = native_->createSideQueue();
  }
  work(*queue);
  queue->synchronize();
  std::lock_guard lock(spareQueuesMutex_);
  spareSideQueues_.push_back(std::move(queue));
}

void Device::copyNow(Address to, Address from, uint64_t bytes) {
  runNow([&](runtime::Queue& queue) { queue.copy(to, from, bytes); });
}

void Device::zeroNow(Address to, uint64_t bytes) {
  runNow([&](runtime::Queue& queue) { queue.fill(to, 0, 1, bytes); });
}

std::shared_ptr<runtime::Event> Device::recordNow() {
  std::shared_ptr<runtime::Event> event;
  runNow([&](runtime::Queue& queue) { event = queue.record(true); });
  return event;
}

std::shared_ptr<Context> Device::openContext(unsigned flags, CUcontext handle) {
  auto context = Context::open(*this, flags, handle);
  std::lock_guard lock(contextsMutex_);
  std::erase_if(contexts_, [](const auto& known) { return known.expired(); });
  contexts_.push_back(context);
  return context;
}

std::vector<std::shared_ptr<Context>> Device::contexts() {
  std::vector<std::shared_ptr<Context>> open;
  std::lock_guard lock(contextsMutex_);
  for (const auto& known : contexts_) {
    if (auto context = known.lock(); context && !context->withdrawn()) open.push_back(std::move(context));
  }
  return open;
}

void Device::waitForAllWork() {
  for (const auto& device : devices()) {
    if (device.get() != this && !device->reaches(*this)) continue;
    for (const auto& context : device->contexts()) context->waitForAllWork();
  }
}

void Device::retainPrimary() {
  std::lock_guard lock(primaryMutex_);
  if (!tryFind<Context>(primaryHandle_)) openContext(primaryFlags_, primaryHandle_);
  ++primaryUsers_;
}

// Closing waits for the context's work. Done first, that holds up no thread which only asks for the context.
void Device::waitForPrimary() {
  if (auto context = tryFind<Context>(primaryHandle_)) context->waitForAllWork();
}

void Device::releasePrimary() {
  std::unique_lock lock(primaryMutex_);
  if (primaryUsers_ == 1) {
    lock.unlock();
    waitForPrimary();
    lock.lock();
  }
  require(primaryUsers_ > 0, "the primary context is not retained", CUDA_ERROR_INVALID_CONTEXT);
  if (--primaryUsers_ == 0) closePrimary();
}

void Device::resetPrimary() {
  waitForPrimary();
  std::lock_guard lock(primaryMutex_);
  closePrimary();
}

void Device::closePrimary() {
  if (auto context = tryFind<Context>(primaryHandle_)) context->close();
  primaryFlags_ = 0;
}

void Device::setPrimaryFlags(unsigned flags) {
  std::lock_guard lock(primaryMutex_);
  primaryFlags_ = flags;
  if (auto context = tryFind<Context>(primaryHandle_)) context->flags = flags;
}

unsigned Device::primaryFlags() {
  std::lock_guard lock(primaryMutex_);
  auto context = tryFind<Context>(primaryHandle_);
  return context ? context->flags.load() : primaryFlags_;
}

Device& findDevice(const CUmemLocation& location) {
  require(isWithin(location.type, CU_MEM_LOCATION_TYPE_DEVICE, CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT),
          "the location's type is unknown");
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE, "the location must be a device", CUDA_ERROR_NOT_SUPPORTED);
  return findDevice(location.id);
}

}  // namespace ferry::driver
