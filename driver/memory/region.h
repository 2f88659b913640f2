// The memory that a copy or a fill touches, checked against the map of allocations.
#pragma once

#include <vector>

#include "driver/memory/memory.h"

namespace ferry::driver {

struct Region {
  runtime::PitchedAddress rows;
  std::shared_ptr<Allocation> allocation;  // That holds the first byte; null for pageable memory.
  std::vector<Address> seams;              // Where it runs on from one mapping into the next.

  bool pageable() const { return !allocation; }
  bool hostCanTouch() const { return pageable() || allocation->kind != MemoryKind::Device; }
  bool isHostMemory() const { return pageable() || allocation->kind == MemoryKind::Host; }
  bool reachableFrom(const Device& device) const { return hostCanTouch() || &allocation->device == &device; }

  Address rowAt(uint64_t row, uint64_t slice) const {
    return rows.start + row * rows.rowPitch + slice * rows.slicePitch;
  }
  // How many of `bytes` from `address` come before the next seam.
  uint64_t unbroken(Address address, uint64_t bytes) const;
};

enum class Use : uint8_t { Read, Write };
enum class Pageable : bool { Refused, Allowed };

// `extent` is not empty.
Region locate(const runtime::PitchedAddress& rows, const runtime::Extent& extent, Use use, Pageable pageable);

// a * b + c, for sizes that come from the program.
inline uint64_t multiplyAdd(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), "a size is too large");
  return result;
}

// The shape of a copy of consecutive bytes.
CUDA_MEMCPY3D linearCopy(CUmemorytype toType, Address to, CUmemorytype fromType, Address from, size_t bytes);

}  // namespace ferry::driver
