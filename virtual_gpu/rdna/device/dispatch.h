#pragma once

#include <hsa/hsa.h>

#include <cstdint>

#include "virtual_gpu/rdna/device/code_object.h"

namespace rdna {

// The 64 bytes that a dispatch packet's kernel_object points to: see LLVM's "User Guide for AMDGPU Backend".
struct KernelDescriptor {
  enum Property : uint16_t {
    kScratchBuffer = 1 << 0,
    kDispatchPointer = 1 << 1,
    kQueuePointer = 1 << 2,
    kArgumentPointer = 1 << 3,
    kDispatchId = 1 << 4,
    kFlatScratchInit = 1 << 5,
    kPrivateSegmentSize = 1 << 6,
    kWave32 = 1 << 10,
    kDynamicStack = 1 << 11,
  };

  uint32_t groupSegmentBytes;
  uint32_t privateSegmentBytes;
  uint32_t argumentBytes;
  uint32_t reserved0;
  int64_t entryOffset;
  uint32_t reserved1[5];
  uint32_t resources3, resources1, resources2;
  uint16_t properties;
  uint16_t reserved2[3];

  // Throws a Fault if the GPU cannot read it.
  static KernelDescriptor at(uint64_t address);
};
static_assert(sizeof(KernelDescriptor) == 64);

// Runs the grid to its end, on this thread and on as many more as are worth starting. Throws a Fault.
// The packet lies in the queue's ring, where the kernel may read it.
void dispatch(CodeObject& code, const hsa_kernel_dispatch_packet_t& packet, const hsa_queue_t& queue, uint64_t id);

}  // namespace rdna
