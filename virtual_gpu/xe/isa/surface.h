#pragma once

#include <optional>

#include "virtual_gpu/xe/isa/thread.h"

namespace xe {

// What a message's addresses are offsets into.
struct Surface {
  uint64_t base = 0, bytes = ~uint64_t{0};
  bool isScratch = false;

  // From the RENDER_SURFACE_STATE at an address. Each thread has its own part of a scratch surface.
  static Surface describedAt(const Thread& thread, uint64_t state);
  static Surface fromBindingTable(const Thread& thread, uint32_t index);
  // `handle` is an extended descriptor.
  static Surface fromHeap(const Thread& thread, uint64_t heap, uint32_t handle);

  // Nothing if the bytes are outside it: a load of them gives 0, and a store is dropped.
  std::optional<uint64_t> locate(uint64_t offset, uint32_t count) const {
    return count <= bytes && offset <= bytes - count ? std::optional(base + offset) : std::nullopt;
  }

  // In scratch, that is a fault for a message's first element. IGC rounds the blocks that it reloads up.
  void checkStart(uint64_t offset) const;
};

}  // namespace xe
