// The size of the simulated GPU, and its clocks.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace rdna {

constexpr char kTriple[] = "amdgcn-amd-amdhsa";

constexpr unsigned kLanes = 32;
constexpr uint32_t kComputeUnits = 8;  // Two make a work-group processor.
constexpr uint32_t kSimdsPerComputeUnit = 2;
constexpr uint32_t kWavesPerComputeUnit = 32;
constexpr uint32_t kMaxGroupSize = 1024;
constexpr uint32_t kLdsBytes = 64 << 10;
constexpr uint32_t kLdsGranule = 512;
constexpr uint32_t kMaxScratchBytesPerLane = 256 << 10;
constexpr uint64_t kDeviceMemoryBytes = uint64_t{8} << 30;
constexpr uint64_t kPageBytes = 4096;

// The windows of 4 GiB through which a flat address reaches LDS and scratch. No host address lies in them.
constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;

// Where a kernel that sets up its own scratch is told that it lies, and the buffer that covers it: swizzled, with a
// word for each of 32 lanes in turn. No host address lies there either.
constexpr uint64_t kScratchAddress = uint64_t{0xf000} << 32;
constexpr std::array<uint32_t, 4> kScratchDescriptor = {0, 1U << 31 | kScratchAddress >> 32, UINT32_MAX, 0x21c1'4fac};

// The shader's clock and HSA's timestamps count nanoseconds; the real-time counter is slower.
constexpr uint64_t kClockHertz = 1'000'000'000;
constexpr uint64_t kRealTimeHertz = 100'000'000;

inline uint64_t clockTicks() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr uint64_t roundUp(uint64_t value, uint64_t granule) { return (value + granule - 1) / granule * granule; }

}  // namespace rdna
