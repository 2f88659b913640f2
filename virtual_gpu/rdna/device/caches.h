// The caches between a work-group's vector loads and L2, which is coherent. No other core's store reaches them, so a
// line stays stale until it is invalidated or displaced.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace rdna {

// One direct-mapped, write-through cache. It is addressed by the host's pointers.
class Cache {
 public:
  static constexpr size_t kLineBytes = 128;

  struct Line {
    std::array<std::byte, kLineBytes> bytes;
    uint32_t staleReads;
  };

  explicit Cache(size_t bytes);

  // Each takes the start of a line.
  Line* find(const std::byte* start);
  Line& fill(const std::byte* start, const std::byte* contents);
  void evict(const std::byte* start);
  void invalidate() { ++epoch_; }

 private:
  struct Tag {
    const std::byte* start = nullptr;
    uint64_t epoch = 0;
  };

  size_t slotOf(const std::byte* start) const { return reinterpret_cast<uintptr_t>(start) / kLineBytes % tags_.size(); }

  std::vector<Tag> tags_;
  std::unique_ptr<Line[]> lines_;
  uint64_t epoch_ = 0;
};

// An L0 for each compute unit of a work-group processor, and a GL1 that it shares with no other.
class Caches {
 public:
  struct Misses {
    bool l0, gl1;
  };

  // A load that misses a cache also takes its line out of it. Throws a Fault if the wave seems to spin on a stale line.
  void load(unsigned computeUnit, Misses misses, const std::byte* from, std::span<std::byte> to);
  // Call these when memory has been written.
  void noteStore(unsigned computeUnit, std::span<const std::byte> written);
  void noteAtomic(unsigned computeUnit, const std::byte* written);

  void invalidateL0(unsigned computeUnit) { l0_[computeUnit].invalidate(); }
  void invalidateGl1() { gl1_.invalidate(); }

 private:
  static constexpr size_t kL0Bytes = 32 << 10, kGl1Bytes = 128 << 10;

  std::array<Cache, 2> l0_{Cache(kL0Bytes), Cache(kL0Bytes)};
  Cache gl1_{kGl1Bytes};
};

}  // namespace rdna
