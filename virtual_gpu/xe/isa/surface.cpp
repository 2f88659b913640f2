#include "virtual_gpu/xe/isa/surface.h"

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {

Surface Surface::describedAt(const Thread& thread, uint64_t state) {
  enum Kind : uint32_t { kBuffer = 4, kScratch = 6, kNull = 7 };
  const auto words = thread.group().memory.load<std::array<uint32_t, 10>>(state);
  const uint64_t base = words[8] | uint64_t{words[9]} << 32;
  // The count of elements, less 1, is spread over the fields for width, height and depth.
  const uint64_t elements =
      (field(words[2], 6, 0) | field(words[2], 29, 16) << 7 | uint64_t{field(words[3], 31, 21)} << 21) + 1;
  const uint64_t pitch = field(words[3], 17, 0) + 1;
  switch (field(words[0], 31, 29)) {
    case kBuffer: return {base, elements};
    case kScratch:
      if (thread.number() >= elements) fault("the scratch surface has no part for this thread");
      return {base + thread.number() * pitch, pitch, true};
    case kNull: return {0, 0};
    default: refuse("a surface that is", "an image");
  }
}

Surface Surface::fromBindingTable(const Thread& thread, uint32_t index) {
  constexpr uint32_t kStateless = 255, kStatelessIncoherent = 253;
  const Launch& launch = thread.group().launch;
  if (index == kStateless || index == kStatelessIncoherent) return {launch.generalBase};
  const uint64_t entry = launch.surfaceBase + launch.bindingTable + index * sizeof(uint32_t);
  return describedAt(thread, launch.surfaceBase + thread.group().memory.load<uint32_t>(entry));
}

Surface Surface::fromHeap(const Thread& thread, uint64_t heap, uint32_t handle) {
  return describedAt(thread, heap + (handle & ~lowBits(6)));
}

void Surface::checkStart(uint64_t offset) const {
  if (isScratch && offset >= bytes) fault("{:#x} is outside the thread's {} bytes of scratch", offset, bytes);
}

}  // namespace xe
