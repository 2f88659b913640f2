#include "virtual_gpu/xe/isa/data_cache.h"

#include "virtual_gpu/xe/fault.h"

namespace xe {
namespace {

template <class Word>
uint64_t loadAs(const std::byte* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  return word;
}

template <class Word>
void storeAs(std::byte* to, uint64_t value) {
  std::memcpy(to, &value, sizeof(Word));
}

}  // namespace

uint64_t loadElement(const std::byte* from, unsigned bytes) {
  switch (bytes) {
    case 1: return loadAs<uint8_t>(from);
    case 2: return loadAs<uint16_t>(from);
    case 4: return loadAs<uint32_t>(from);
    default: return loadAs<uint64_t>(from);
  }
}

void storeElement(std::byte* to, unsigned bytes, uint64_t value) {
  switch (bytes) {
    case 1: return storeAs<uint8_t>(to, value);
    case 2: return storeAs<uint16_t>(to, value);
    case 4: return storeAs<uint32_t>(to, value);
    default: return storeAs<uint64_t>(to, value);
  }
}

const DataCache::Line& DataCache::fill(uint64_t number) {
  if (const auto found = lines_.find(number); found != lines_.end()) return found->second;
  const std::byte* from = memory_.translate(number * kLineBytes, kLineBytes, Access::Read);
  Line& line = lines_[number];
  for (size_t index = 0; index < line.size(); ++index) line[index] = loadAs<uint64_t>(from + index * sizeof(uint64_t));
  return line;
}

uint64_t DataCache::load(uint64_t address, unsigned bytes, bool bypass) {
  if (address & (bytes - 1)) {
    const unsigned half = bytes / 2;
    return load(address, half, bypass) | load(address + half, half, bypass) << 8 * half;
  }
  const uint64_t current = loadElement(memory_.translate(address, bytes, Access::Read), bytes);
  if (!holdsLines_ || bypass) return current;
  const uint64_t cached =
      loadElement(reinterpret_cast<const std::byte*>(fill(address / kLineBytes).data()) + address % kLineBytes, bytes);
  constexpr uint32_t kStaleReadsOfASpin = 1 << 20;
  if (cached != current && ++staleReads_ == kStaleReadsOfASpin)
    fault("it spins on a stale cache line, at {:#x}", address);
  return cached;
}

void DataCache::store(uint64_t address, unsigned bytes, uint64_t value) {
  if (address & (bytes - 1)) {
    const unsigned half = bytes / 2;
    store(address, half, value);
    return store(address + half, half, value >> 8 * half);
  }
  storeElement(memory_.translate(address, bytes, Access::Write), bytes, value);
  if (!holdsLines_) return;
  if (const auto line = lines_.find(address / kLineBytes); line != lines_.end())
    storeElement(reinterpret_cast<std::byte*>(line->second.data()) + address % kLineBytes, bytes, value);
}

}  // namespace xe
