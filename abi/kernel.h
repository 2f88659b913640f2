// How a translated kernel is called. It is the same on every runtime.
//
// A block is launched flat, as (threads, 1, 1), so that sub-groups are CUDA's warps; the grid keeps its three axes.
// A SPIR-V kernel may instead ask for rows of threads, with LocalSize (passes/cpu/passes.h).
// The entry point is named kEntryPoint, and takes:
//   1. the argument block by value, or its 64-bit address if `argumentsInMemory`. The block holds the parameters at
//      PTX's own offsets and then, from `hiddenOffset`, eight bytes for each of `hidden`. It is never empty.
//   2. if `sharedArgument`, a pointer to work-group memory of `staticSharedBytes` plus the launch's dynamic size.
//      In an AMD code object that memory is the launch's dynamic LDS, and there is no second argument.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ferry::abi {

inline constexpr char kEntryPoint[] = "ferry_kernel";
inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kMaxThreadsPerBlock = 1024;
inline constexpr uint32_t kBitsOfBlockIndexZ = 16;
inline constexpr uint32_t kMaxParameterBytes = 32764;
inline constexpr uint32_t kMaxSharedBytes = 99
                                            << 10;  // Of a block at compute capability 8.9, which every device offers.
inline constexpr uint32_t kMaxLocalBytes = 512 << 10;  // Of one thread, as in CUDA.

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  constexpr uint64_t volume() const { return uint64_t{x} * y * z; }
  constexpr uint32_t operator[](unsigned axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  auto operator<=>(const Dim3&) const = default;
};

// A value that the driver passes without the program's knowledge.
enum class Hidden : uint8_t {
  GridX,
  GridY,
  GridZ,
  BlockX,
  BlockY,
  BlockZ,
  FirstBlockX,  // Of this piece of a split launch.
  FirstBlockY,
  FirstBlockZ,
  DynamicSharedBytes,
  Variables,      // The address of the module's variables.
  Status,         // The address of the context's abi::Status.
  GridWorkspace,  // Of a cooperative launch, else 0: %envreg1 is the high half of this address and %envreg2 the low.
  Output,         // The addresses of the context's FerryOutput and FerryHeap.
  Heap,
  GridId,          // Counts the context's launches.
  Timer,           // The address of the time in nanoseconds, which the driver keeps current. 0 if has.steadyCounter.
  ClockRate,       // Cycles of %clock in a nanosecond, in fixed point.
  SharedOverflow,  // The address of the global memory that stands in for shared: a part for each block of the piece.
  SharedOverflowBytes,  // Of one part.
  Children,             // The address of the stream's FerryChildren.
};
inline constexpr Hidden kLastHidden = Hidden::Children;
inline constexpr unsigned kClockRateFractionBits = 16;

// What a kernel is specialised on.
struct Variant {
  std::optional<Dim3> block;  // Without it the kernel serves any shape.
  bool splitGrid = false;     // Whether the grid may be launched in pieces.
  uint32_t stackBytes = 1024;
  // Unless it is 0, the device has only so much shared memory, and addresses from there on are in global memory.
  uint32_t sharedOverflowStart = 0;

  auto operator<=>(const Variant&) const = default;
};

// What the caller of one variant must know.
struct KernelLayout {
  uint32_t hiddenOffset = 0;
  std::vector<Hidden> hidden;
  bool argumentsInMemory = false;
  bool sharedArgument = false;
  uint32_t staticSharedBytes = 0;  // Ferry's own included.
  uint32_t localBytes = 0;
  uint32_t subGroupSize = kWarpSize;  // Less only on a CPU, for a kernel that does not depend on its warps.
  bool usesMatrixUnit = false;

  uint32_t argumentBytes() const {
    auto bytes = static_cast<uint32_t>(hiddenOffset + 8 * hidden.size());
    return bytes ? bytes : 8;
  }
  bool operator==(const KernelLayout&) const = default;
};

}  // namespace ferry::abi
