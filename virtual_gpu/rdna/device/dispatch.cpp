#include "virtual_gpu/rdna/device/dispatch.h"

#include <cstring>

#include "virtual_gpu/common/counts.h"
#include "virtual_gpu/common/grid.h"
#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/device/work_group.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

Mode initialMode(const KernelDescriptor& descriptor) {
  constexpr uint32_t kHalfOverflowClamps = 1 << 23;
  const auto bit = [&](unsigned position, uint32_t mode) {
    return bitField(descriptor.resources1, position, 1) * mode;
  };
  const uint32_t legacy = model().hasIeeeAndClampModes ? bit(21, Mode::kClampNanToZero) | bit(23, Mode::kIeee) : 0;
  return Mode(bitField(descriptor.resources1, 12, 8) | legacy | bit(26, kHalfOverflowClamps));
}

KernelLaunch prepare(CodeObject& code, const hsa_kernel_dispatch_packet_t& packet, const hsa_queue_t& queue,
                     uint64_t id) {
  const auto descriptor = KernelDescriptor::at(packet.kernel_object);
  const auto wants = [&](unsigned position) { return bitField(descriptor.resources2, position, 1) != 0; };
  if (!(descriptor.properties & KernelDescriptor::kWave32)) refuse("waves of", "64 lanes");
  if (wants(10)) refuse("the register with", "the work-group's information");
  if (packet.group_segment_size > kLdsBytes) throw Fault{"the dispatch asks for more LDS than there is"};
  if (packet.private_segment_size > kMaxScratchBytesPerLane) throw Fault{"the dispatch asks for too much scratch"};
  KernelLaunch launch{
      .code = &code,
      .entry = packet.kernel_object + descriptor.entryOffset,
      .gridSize = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
      .groupSize = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
      .ldsBytes = static_cast<uint32_t>(roundUp(packet.group_segment_size, kLdsGranule)),
      .scratchBytesPerLane = static_cast<uint32_t>(roundUp(packet.private_segment_size, 16)),
      .vectorRegisters = std::min(kVectorRegisters, (bitField(descriptor.resources1, 0, 6) + 1) * 8),
      .mode = initialMode(descriptor),
      .wantsGroupId = {wants(7), wants(8), wants(9)},
      .wantsScratchOffset = wants(0) && !model().setsUpFlatScratch,
      .workItemIds = std::min(bitField(descriptor.resources2, 11, 2) + 1, 3U),
      .spansComputeUnits = bitField(descriptor.resources1, 29, 1) != 0,
  };
  const uint64_t items = uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
  if (items == 0 || items > kMaxGroupSize)
    throw Fault{"a work-group cannot have " + std::to_string(items) + " work-items"};

  if (descriptor.properties & KernelDescriptor::kScratchBuffer) {
    launch.userRegisters.assign(kScratchDescriptor.begin(), kScratchDescriptor.end());
  }
  const std::pair<KernelDescriptor::Property, uint64_t> pairs[] = {
      {KernelDescriptor::kDispatchPointer, reinterpret_cast<uint64_t>(&packet)},
      {KernelDescriptor::kQueuePointer, reinterpret_cast<uint64_t>(&queue)},
      {KernelDescriptor::kArgumentPointer, reinterpret_cast<uint64_t>(packet.kernarg_address)},
      {KernelDescriptor::kDispatchId, id},
      {KernelDescriptor::kFlatScratchInit, kScratchAddress},
  };
  for (const auto& [property, value] : pairs) {
    if (!(descriptor.properties & property)) continue;
    launch.userRegisters.push_back(static_cast<uint32_t>(value));
    launch.userRegisters.push_back(value >> 32);
  }
  if (descriptor.properties & KernelDescriptor::kPrivateSegmentSize)
    launch.userRegisters.push_back(launch.scratchBytesPerLane);
  launch.userRegisters.resize(bitField(descriptor.resources2, 1, 5));
  return launch;
}

}  // namespace

KernelDescriptor KernelDescriptor::at(uint64_t address) {
  KernelDescriptor descriptor;
  std::memcpy(&descriptor, MemoryView().translate(address, sizeof descriptor, Access::Read), sizeof descriptor);
  return descriptor;
}

void dispatch(CodeObject& code, const hsa_kernel_dispatch_packet_t& packet, const hsa_queue_t& queue, uint64_t id) {
  static const virtual_gpu::Counts counts("RDNA_SIM_COUNTS");
  try {
    const KernelLaunch launch = prepare(code, packet, queue, id);
    const uint64_t groups = uint64_t{launch.groupsAlong(0)} * launch.groupsAlong(1) * launch.groupsAlong(2);
    virtual_gpu::Grid<KernelLaunch, WorkGroup, MemoryView> grid(
        launch, groups, kComputeUnits * kWavesPerComputeUnit / launch.wavesPerGroup());
    grid.run();
    if (counts) counts.add(code.kernelName(packet.kernel_object), grid.instructions(), grid.nanoseconds());
  } catch (Fault& fault) {
    fault.message = "kernel " + code.kernelName(packet.kernel_object) + ": " + fault.message;
    throw;
  }
}

}  // namespace rdna
