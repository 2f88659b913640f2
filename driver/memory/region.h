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
  // Whether the device's runtime allocated or registered it, or has been given access to it. To the runtime any other
  // host memory is pageable.
  bool belongsTo(const Device& device) const;
  // Mappings side by side may be of different devices.
  std::shared_ptr<Allocation> allocationOf(Address address) const;
  bool reachableFrom(const Device& device) const { return hostCanTouch() || belongsTo(device); }

  Address rowAt(uint64_t row, uint64_t slice) const {
    return rows.start + row * rows.rowPitch + slice * rows.slicePitch;
  }
  // How many of `bytes` from `address` come before the next seam.
  uint64_t unbroken(Address address, uint64_t bytes) const;
};

// What a copy or a fill has done when its call returns.
enum class Completion : uint8_t {
  Queued,        // Nothing: all memory is touched in the stream's order.
  Asynchronous,  // It is done with pageable memory.
  Synchronous,   // It is done with all memory that the host can touch.
  Finished,      // It is done.
};

enum class Use : uint8_t { Read, Write };
enum class Pageable : bool { Refused, Allowed };

// `extent` is not empty.
Region locate(const runtime::PitchedAddress& rows, const runtime::Extent& extent, Use use, Pageable pageable);

// The shape of a copy of consecutive bytes.
CUDA_MEMCPY3D linearCopy(CUmemorytype toType, Address to, CUmemorytype fromType, Address from, size_t bytes);

}  // namespace ferry::driver
