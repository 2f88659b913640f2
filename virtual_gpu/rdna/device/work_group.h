#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "virtual_gpu/rdna/device/code_object.h"
#include "virtual_gpu/rdna/isa/wave.h"

namespace rdna {

using Extent = std::array<uint32_t, 3>;

// What all waves of a dispatch start with.
struct KernelLaunch {
  CodeObject* code;
  uint64_t entry;
  Extent gridSize;  // In work-items: the last group along an axis may be short.
  Extent groupSize;
  uint32_t ldsBytes;
  uint32_t scratchBytesPerLane;
  uint32_t vectorRegisters;
  Mode mode;
  std::vector<uint32_t> userRegisters;
  std::array<bool, 3> wantsGroupId;
  bool wantsScratchOffset;
  unsigned workItemIds;    // How many axes have one, where each takes a register.
  bool spansComputeUnits;  // WGP mode: a group's waves run on both of a work-group processor's.

  uint32_t groupsAlong(size_t axis) const { return roundUp(gridSize[axis], groupSize[axis]) / groupSize[axis]; }
  uint32_t wavesPerGroup() const {
    return roundUp(uint64_t{groupSize[0]} * groupSize[1] * groupSize[2], kLanes) / kLanes;
  }
};

// The registers and memories of one resident work-group. It runs one group of the grid after another.
class WorkGroup {
 public:
  WorkGroup(const KernelLaunch& launch, MemoryView& memory);

  void start(uint64_t number);
  // Lets the waves take turns for a while. Returns whether all have ended; throws a Fault that says where it arose.
  bool run(uint64_t& instructions);

 private:
  void startWave(unsigned index, const Extent& groupId, const Extent& size);
  void setScalarRegisters(Wave& wave, const Extent& groupId) const;
  void setVectorRegisters(Wave& wave, uint32_t firstItem, const Extent& size) const;
  void releaseBarrier();
  void runTurn(Wave& wave, uint64_t& instructions);

  const KernelLaunch& launch_;
  MemoryView& memory_;
  std::unique_ptr<Wave[]> storage_;
  std::span<Wave> waves_;
  std::vector<std::byte> lds_;
  std::unique_ptr<std::byte[]> scratch_;
  std::unique_ptr<Caches> caches_;  // They outlast a group, as a core's do.
  uint64_t number_ = 0;
};

}  // namespace rdna
