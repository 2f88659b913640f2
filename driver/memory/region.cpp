#include "driver/memory/region.h"

#include <algorithm>

#include "driver/memory/sizes.h"

namespace ferry::driver {

uint64_t Region::unbroken(Address address, uint64_t bytes) const {
  auto next = std::ranges::upper_bound(seams, address);
  return next == seams.end() ? bytes : std::min(bytes, *next - address);
}

bool Region::belongsTo(const Device& device) const {
  return allocation && allocation->isOpenTo(device) &&
         std::ranges::all_of(seams, [&](Address seam) { return allocationOf(seam)->isOpenTo(device); });
}

std::shared_ptr<Allocation> Region::allocationOf(Address address) const {
  auto found = address < allocation->end() ? allocation : memoryMap().find(address);
  require(found != nullptr, "memory was unmapped while work on it was queued");
  return found;
}

Region locate(const runtime::PitchedAddress& rows, const runtime::Extent& extent, Use use, Pageable pageable) {
  require(rows.start, "an address is null");
  Address lastRow =
      multiplyAdd(extent.slices - 1, rows.slicePitch, multiplyAdd(extent.rows - 1, rows.rowPitch, rows.start));
  Address end = multiplyAdd(1, lastRow, extent.rowBytes);

  Region region{rows, memoryMap().find(rows.start)};
  if (region.pageable()) {
    require(pageable == Pageable::Allowed, "a device address lies in no allocation");
    return region;
  }
  auto needed = use == Use::Read ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  std::shared_ptr<Allocation> next;
  for (const Allocation* piece = region.allocation.get();; piece = next.get()) {
    require((piece->access & needed) == needed, "the memory's protection forbids this access");
    if (end <= piece->end()) return region;
    region.seams.push_back(piece->end());
    next = piece->reservationBytes ? memoryMap().find(piece->end()) : nullptr;
    require(next && next->reservationBytes, "a range runs past the end of its allocation");
  }
}

CUDA_MEMCPY3D linearCopy(CUmemorytype toType, Address to, CUmemorytype fromType, Address from, size_t bytes) {
  CUDA_MEMCPY3D shape{
      .srcMemoryType = fromType, .dstMemoryType = toType, .WidthInBytes = bytes, .Height = 1, .Depth = 1};
  if (fromType == CU_MEMORYTYPE_HOST) {
    shape.srcHost = pointerTo(from);
  } else {
    shape.srcDevice = from;
  }
  if (toType == CU_MEMORYTYPE_HOST) {
    shape.dstHost = pointerTo(to);
  } else {
    shape.dstDevice = to;
  }
  return shape;
}

}  // namespace ferry::driver
