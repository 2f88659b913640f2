#include "driver/memory/suballocator.h"

#include "driver/core/result.h"
#include "support/numbers.h"

namespace ferry::driver {
namespace {

using runtime::Address;

constexpr uint64_t kChunkBytes = 2 << 20, kLargestCarved = kChunkBytes / 2, kGranuleBytes = 512;

}  // namespace

Suballocator::~Suballocator() {
  for (Address chunk : chunks_) quietly([&] { device_.free(kind_, chunk); });
}

Address Suballocator::allocate(uint64_t bytes) {
  if (bytes > kLargestCarved) return device_.allocate(kind_, bytes);
  bytes = alignUp(bytes, kGranuleBytes);
  std::unique_lock lock(mutex_);
  Address start = 0;
  uint64_t room = kChunkBytes;
  if (auto best = gapsBySize_.lower_bound({bytes, 0}); best != gapsBySize_.end()) {
    std::tie(room, start) = *best;
    removeGap(gaps_.find(start));
  } else {
    lock.unlock();
    start = device_.allocate(kind_, kChunkBytes);
    lock.lock();
    chunks_.insert(start);
  }
  if (room > bytes) addGap(start + bytes, room - bytes);
  return start;
}

void Suballocator::free(Address start, uint64_t bytes) {
  if (bytes > kLargestCarved) return device_.free(kind_, start);
  Address end = start + alignUp(bytes, kGranuleBytes);
  std::unique_lock lock(mutex_);
  if (auto after = gaps_.find(end); after != gaps_.end() && !chunks_.contains(end)) {
    end += after->second;
    removeGap(after);
  }
  if (auto before = gaps_.lower_bound(start); before != gaps_.begin() && !chunks_.contains(start)) {
    --before;
    if (before->first + before->second == start) {
      start = before->first;
      removeGap(before);
    }
  }
  addGap(start, end - start);
  Address surplus = takeEmptyChunk(1);
  lock.unlock();
  if (surplus) device_.free(kind_, surplus);
}

Address Suballocator::nativeStartOf(Address start) {
  std::lock_guard lock(mutex_);
  const auto next = chunks_.upper_bound(start);
  return next != chunks_.begin() && start - *std::prev(next) < kChunkBytes ? *std::prev(next) : start;
}

bool Suballocator::trim() {
  std::unique_lock lock(mutex_);
  Address empty = takeEmptyChunk(0);
  lock.unlock();
  if (empty) device_.free(kind_, empty);
  return empty;
}

void Suballocator::addGap(Address start, uint64_t bytes) {
  gaps_.emplace(start, bytes);
  gapsBySize_.emplace(bytes, start);
}

void Suballocator::removeGap(Gaps::iterator gap) {
  gapsBySize_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

Address Suballocator::takeEmptyChunk(size_t kept) {
  auto firstEmpty = gapsBySize_.lower_bound({kChunkBytes, 0});
  if (static_cast<size_t>(std::distance(firstEmpty, gapsBySize_.end())) <= kept) return 0;
  Address chunk = firstEmpty->second;
  removeGap(gaps_.find(chunk));
  chunks_.erase(chunk);
  return chunk;
}

}  // namespace ferry::driver
