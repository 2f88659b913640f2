#include "virtual_gpu/rdna/device/caches.h"

#include <algorithm>
#include <cstring>

#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

// A loop that waits on a stale line would never end. This many reads of old bytes from one line are taken for that.
constexpr uint32_t kMostStaleReads = 1 << 20;

size_t offsetInLine(const std::byte* pointer) { return reinterpret_cast<uintptr_t>(pointer) % Cache::kLineBytes; }

// Visits each line that an access touches, with the offset and the size of the part in it.
template <class Visit>
void forEachLine(const std::byte* pointer, size_t bytes, Visit visit) {
  for (const std::byte* end = pointer + bytes; pointer != end;) {
    const size_t offset = offsetInLine(pointer), size = std::min<size_t>(end - pointer, Cache::kLineBytes - offset);
    visit(pointer - offset, offset, size);
    pointer += size;
  }
}

}  // namespace

Cache::Cache(size_t bytes) : tags_(bytes / kLineBytes), lines_(std::make_unique_for_overwrite<Line[]>(tags_.size())) {}

Cache::Line* Cache::find(const std::byte* start) {
  const size_t slot = slotOf(start);
  return tags_[slot].start == start && tags_[slot].epoch == epoch_ ? &lines_[slot] : nullptr;
}

Cache::Line& Cache::fill(const std::byte* start, const std::byte* contents) {
  const size_t slot = slotOf(start);
  tags_[slot] = {start, epoch_};
  std::memcpy(lines_[slot].bytes.data(), contents, kLineBytes);
  lines_[slot].staleReads = 0;
  return lines_[slot];
}

void Cache::evict(const std::byte* start) {
  if (find(start)) tags_[slotOf(start)] = {};
}

void Caches::load(unsigned computeUnit, Misses misses, const std::byte* from, std::span<std::byte> to) {
  Cache& l0 = l0_[computeUnit];
  std::byte* next = to.data();
  forEachLine(from, to.size(), [&](const std::byte* start, size_t offset, size_t size) {
    if (misses.l0) l0.evict(start);
    if (misses.gl1) gl1_.evict(start);
    Cache::Line* hit = l0.find(start);
    const bool inL0 = hit != nullptr;
    if (!inL0) hit = gl1_.find(start);
    const std::byte* contents = hit ? hit->bytes.data() : start;
    if (!hit && !misses.gl1) contents = gl1_.fill(start, contents).bytes.data();
    if (!inL0 && !misses.l0) contents = l0.fill(start, contents).bytes.data();
    std::memcpy(next, contents + offset, size);
    if (hit && std::memcmp(next, start + offset, size) != 0 && ++hit->staleReads == kMostStaleReads) {
      throw Fault{std::string("the wave keeps reading a stale line of ") + (inL0 ? "L0" : "GL1")};
    }
    next += size;
  });
}

void Caches::noteStore(unsigned computeUnit, std::span<const std::byte> written) {
  forEachLine(written.data(), written.size(), [&](const std::byte* start, size_t offset, size_t size) {
    for (Cache* cache : {&gl1_, &l0_[computeUnit]}) {
      if (Cache::Line* line = cache->find(start)) std::memcpy(&line->bytes[offset], start + offset, size);
    }
  });
}

void Caches::noteAtomic(unsigned computeUnit, const std::byte* written) {
  for (Cache* cache : {&gl1_, &l0_[computeUnit]}) cache->evict(written - offsetInLine(written));
}

}  // namespace rdna
