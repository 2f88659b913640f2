// A core's L1 cache, at its least helpful: it writes through, and never drops a line until it is told to. Without
// FERRY_SIM_CACHES=stale it holds nothing.
#pragma once

#include <array>
#include <unordered_map>

#include "virtual_gpu/xe/device/address_space.h"
#include "virtual_gpu/xe/model.h"

namespace xe {

class DataCache {
 public:
  explicit DataCache(MemoryView& memory) : memory_(memory) {}

  // Each takes one element, of 8 bytes at most.
  uint64_t load(uint64_t address, unsigned bytes, bool bypass);
  void store(uint64_t address, unsigned bytes, uint64_t value);

  void evict(uint64_t address) { lines_.erase(address / kLineBytes); }
  void invalidate() {
    lines_.clear();
    staleReads_ = 0;
  }

 private:
  static constexpr uint64_t kLineBytes = 64;
  using Line = std::array<uint64_t, kLineBytes / sizeof(uint64_t)>;

  const Line& fill(uint64_t number);

  MemoryView& memory_;
  const bool holdsLines_ = options().staleCaches;
  std::unordered_map<uint64_t, Line> lines_;
  uint32_t staleReads_ = 0;
};

// An aligned element is moved in one piece, since other cores and the host may be using it.
uint64_t loadElement(const std::byte* from, unsigned bytes);
void storeElement(std::byte* to, unsigned bytes, uint64_t value);

}  // namespace xe
