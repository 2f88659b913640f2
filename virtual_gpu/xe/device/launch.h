#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace xe {

// What earlier commands have set.
struct ComputeState {
  uint64_t generalBase = 0, surfaceBase = 0, instructionBase = 0, bindlessBase = 0;
  uint32_t scratchSurface = 0;  // As threads get it in r0.5.
  bool largeRegisterFile = false;
};

// One COMPUTE_WALKER.
struct Launch : ComputeState {
  uint64_t entry = 0;
  uint32_t indirectData = 0;  // Its offset from the general state's base. It holds the kernel's arguments.
  uint32_t bindingTable = 0;
  std::vector<uint32_t> inlineData;
  uint32_t lanes = 32, threads = 1, lastThreadMask = ~0U;
  uint32_t generatedIds = 0;  // A bit for each axis whose local ids the walker puts in registers.
  uint32_t walkOrder = 0;
  std::array<uint32_t, 3> groupSize{1, 1, 1}, firstGroup{}, groups{1, 1, 1};
  uint32_t sharedBytes = 0;
  uint32_t rounding = 0;
  bool keepsSubnormals = false, hasBarrier = false;
  const std::atomic<bool>* cancelled = nullptr;

  uint32_t registers() const { return largeRegisterFile ? 256 : 128; }
};

}  // namespace xe
