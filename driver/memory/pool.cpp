#include "driver/memory/pool.h"

#include <algorithm>
#include <bit>

#include "driver/core/context.h"
#include "driver/stream/stream.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

// The table of handles owns the pools.
struct PoolRegistry {
  using Key = std::pair<CUdevice, MemoryKind>;
  std::mutex mutex;
  std::vector<std::weak_ptr<Pool>> all;
  std::mutex choiceMutex;
  std::map<Key, CUmemoryPool> defaults, current;
};

std::vector<std::shared_ptr<Pool>> poolsOf(const Device& device) {
  std::vector<std::shared_ptr<Pool>> pools;
  {
    PoolRegistry& registry = immortal<PoolRegistry>();
    std::lock_guard lock(registry.mutex);
    for (const auto& known : registry.all) pools.push_back(known.lock());
  }
  std::erase_if(pools, [&](const auto& pool) { return !pool || &pool->device != &device; });
  return pools;
}

// Eight sizes for each power of two: a buffer is found again often, and wastes an eighth at most.
uint64_t sizeClassOf(uint64_t bytes) {
  constexpr uint64_t kClassesPerDoubling = 8;
  if (bytes > UINT64_MAX / 2) return bytes;
  return alignUp(bytes, std::max<uint64_t>(kAllocationAlignment, std::bit_floor(bytes) / kClassesPerDoubling));
}

}  // namespace

class Pool::Lease final : public Allocation {
 public:
  Lease(std::shared_ptr<Pool> owner, std::unique_ptr<Buffer> buffer, uint64_t bytes)
      : Allocation(buffer->device, buffer->kind, buffer->start, bytes, nullptr),
        owner_(std::move(owner)),
        buffer_(std::move(buffer)) {
    pool = owner_->handle();
    if (owner_->ticket) handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  }

  void free(Stream* stream) override {
    // As CUDA documents, cuMemFree of a pool's memory waits for nothing.
    auto unusedFrom = stream ? stream->record(false) : nullptr;
    require(memoryMap().erase(*this), "the memory is free already");
    owner_->takeBack({std::move(buffer_), unusedFrom, stream ? stream->id : 0}, bytes);
    if (!stream && std::ranges::all_of(device.contexts(), &Context::idle)) trimPoolsToThreshold(device);
  }

 private:
  std::shared_ptr<Pool> owner_;
  std::unique_ptr<Buffer> buffer_;
};

std::shared_ptr<Pool> Pool::create(Device& device, MemoryKind kind, uint64_t maxBytes) {
  auto pool = publish(std::make_shared<Pool>(device, kind, maxBytes));
  PoolRegistry& registry = immortal<PoolRegistry>();
  std::lock_guard lock(registry.mutex);
  std::erase_if(registry.all, [](const auto& known) { return known.expired(); });
  registry.all.push_back(pool);
  return pool;
}

Pool::~Pool() {
  for (auto& [bytes, spare] : spares_) releaseAfter(spare.unusedFrom, std::move(spare.buffer));
}

Address Pool::allocate(Stream& stream, uint64_t bytes) {
  uint64_t size = maxBytes_ ? bytes : sizeClassOf(bytes);  // Rounding up must not take a request past the limit.
  std::unique_ptr<Buffer> buffer = reuse(stream, size);
  if (!buffer) buffer = grow(size);
  Address start = buffer->start;
  memoryMap().insert(std::make_shared<Lease>(shared_from_this(), std::move(buffer), bytes));
  std::lock_guard lock(mutex_);
  usedHigh_ = std::max(usedHigh_, used_ += bytes);
  return start;
}

std::unique_ptr<Buffer> Pool::reuse(Stream& stream, uint64_t bytes) {
  std::lock_guard lock(mutex_);
  bool opportunistic = reusePolicies_[CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC - 1];
  for (auto next = spares_.lower_bound(bytes); next != spares_.end() && next->first / 2 <= bytes; ++next) {
    const Spare& spare = next->second;
    if (!spare.unusedFrom || spare.stream == stream.id || (opportunistic && spare.unused())) {
      return std::move(spares_.extract(next).mapped().buffer);
    }
  }
  return nullptr;
}

std::unique_ptr<Buffer> Pool::grow(uint64_t bytes) {
  auto fits = [&] {
    return !maxBytes_ || (bytes <= maxBytes_ && attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) <= maxBytes_ - bytes);
  };
  require(fits() || (trimTo(0) && fits()), "the pool has reached its largest size", CUDA_ERROR_OUT_OF_MEMORY);
  auto buffer = std::make_unique<Buffer>(device, kind, bytes);
  std::lock_guard lock(mutex_);
  reservedHigh_ = std::max(reservedHigh_, reserved_ += bytes);
  return buffer;
}

void Pool::takeBack(Spare spare, uint64_t usedBytes) {
  std::lock_guard lock(mutex_);
  used_ -= usedBytes;
  uint64_t bytes = spare.buffer->bytes;
  spares_.emplace(bytes, std::move(spare));
}

bool Pool::trimTo(uint64_t bytes) {
  std::vector<Spare> returned;  // Are freed after the lock is released.
  std::lock_guard lock(mutex_);
  for (auto next = spares_.begin(); next != spares_.end() && reserved_ > bytes;) {
    auto spare = next++;
    if (!spare->second.unused() || reserved_ - spare->first < bytes) continue;
    reserved_ -= spare->first;
    returned.push_back(std::move(spares_.extract(spare).mapped()));
  }
  return !returned.empty();
}

uint64_t Pool::attribute(CUmemPool_attribute which) {
  std::lock_guard lock(mutex_);
  switch (which) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES: return reusePolicies_[which - 1];
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return releaseThreshold_;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return reserved_;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return reservedHigh_;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return used_;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return usedHigh_;
  }
  refuse(CUDA_ERROR_INVALID_VALUE, "the attribute is unknown");
}

void Pool::setAttribute(CUmemPool_attribute which, uint64_t value) {
  std::lock_guard lock(mutex_);
  switch (which) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES: reusePolicies_[which - 1] = value; break;
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: releaseThreshold_ = value; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      require(value == 0, "a high-water mark can only be reset");
      if (which == CU_MEMPOOL_ATTR_USED_MEM_HIGH) usedHigh_ = used_;
      if (which == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH) reservedHigh_ = reserved_;
      break;
    default: refuse(CUDA_ERROR_INVALID_VALUE, "the attribute is unknown or cannot be set");
  }
}

CUmemAccess_flags Pool::access(const Device& user) {
  std::lock_guard lock(mutex_);
  return &user == &device ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : peerAccess_[&user];
}

void Pool::setAccess(Device& user, CUmemAccess_flags wanted) {
  if (wanted == access(user)) return;
  require(user.canReach(device), "the device is the pool's own, or cannot reach it", CUDA_ERROR_INVALID_DEVICE);
  require(wanted == CU_MEM_ACCESS_FLAGS_PROT_READWRITE || wanted == CU_MEM_ACCESS_FLAGS_PROT_NONE,
          "a pool's memory is open for reading and writing, or not at all");
  require(!isImported(), "an imported pool is open to its own device alone", CUDA_ERROR_NOT_SUPPORTED);
  user.reach(device);
  std::lock_guard lock(mutex_);
  peerAccess_[&user] = wanted;
}

std::shared_ptr<Pool> defaultPool(Device& device, MemoryKind kind) {
  PoolRegistry& registry = immortal<PoolRegistry>();
  std::lock_guard lock(registry.choiceMutex);
  CUmemoryPool& handle = registry.defaults[{device.ordinal(), kind}];
  if (!handle) handle = Pool::create(device, kind, 0)->handle();
  return find<Pool>(handle);
}

std::shared_ptr<Pool> currentPool(Device& device, MemoryKind kind) {
  PoolRegistry& registry = immortal<PoolRegistry>();
  std::unique_lock lock(registry.choiceMutex);
  auto chosen = tryFind<Pool>(registry.current[{device.ordinal(), kind}]);
  lock.unlock();
  return chosen ? chosen : defaultPool(device, kind);
}

void setCurrentPool(Pool& pool) {
  PoolRegistry& registry = immortal<PoolRegistry>();
  std::lock_guard lock(registry.choiceMutex);
  registry.current[{pool.device.ordinal(), pool.kind}] = pool.handle();
}

void trimPoolsToThreshold(Device& device) {
  for (const auto& pool : poolsOf(device)) pool->trimTo(pool->attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD));
}

bool emptyPools(Device& device) {
  bool freed = false;
  for (const auto& pool : poolsOf(device)) freed |= pool->trimTo(0);
  return freed;
}

}  // namespace ferry::driver
