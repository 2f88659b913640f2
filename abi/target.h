// The facts about a device that change the code that Ferry makes for it.
//
// Passes and the emitter ask for a fact, never for a name or a format, so a new device is one more entry in findTarget.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ferry::abi {

// WMMA on AMD's GPUs, and XMX on Intel's. Xe2 and Xe3 have Xe-HPC's.
enum class MatrixUnit : uint8_t { None, Rdna3, Rdna4, XeHpg, XeHpc };

struct Target {
  enum class Format : uint8_t { Spirv, AmdCodeObject };

  // What the device and its compiler offer. Code that counts on one of these is wrong without it.
  struct Features {
    bool float64 = true;
    bool flushMode = false;                  // A kernel can ask for all f32 subnormals to be flushed.
    bool barrierSkipsExitedThreads = false;  // A work-group barrier waits only for threads that have not returned.
    bool barrierCountsWarps = false;         // Warps at different barrier instructions meet.
    bool independentWarps = false;           // A warp that spins does not keep the rest of its block from running.
    bool subGroupBarrier = false;            // One that works in divergent control flow.
    bool coherentVolatileLoads = false;      // A volatile load passes the caches that other blocks do not share.
    bool cacheControls = false;              // SPV_INTEL_cache_controls. Only a runtime can tell.
    bool constantSpace = false;              // Any global address can be read as UniformConstant.
    bool loopHints = false;                  // SPV_INTEL_unstructured_loop_controls.
    bool maxWorkGroupSize = false;           // SPV_INTEL_kernel_attributes.
    bool dotAndBitInstructions = false;      // The extensions that devicelib/intel_gpu uses.
    bool steadyCounter = false;              // Kernels can read a device-wide counter of a fixed rate.
    MatrixUnit matrixUnit = MatrixUnit::None;

    bool operator==(const Features&) const = default;
  };

  // What makes code fast on it. Any value gives the right results.
  struct Tuning {
    // The lanes of a warp are the elements of a processor's vectors. An access is cheap only where the compiler can
    // tell that the lanes' addresses are consecutive, and both sides of a divergent branch may run under a mask.
    bool vectorisesLanes = false;
    // 32-bit registers for each thread of a warp. It is 0 if the compiler copes with register pressure by itself.
    uint32_t registersPerThread = 0;
    uint32_t copyBytesInFlight = 0;      // What a thread may hold of cp.async's data until the wait.
    bool slowGlobalFences = false;       // A barrier that orders global memory costs far more than one that does not.
    bool lacksAccessOffsets = false;     // A load or store has no field for a constant offset.
    bool wantsWordLocals = false;        // A local array stays in registers only if all its accesses have one type.
    bool cheapButterflyShuffle = false;  // OpGroupNonUniformShuffleXor is a plain move; other shuffles are indirect.
    bool slowBoolXor = false;            // OpLogicalNotEqual takes three times the instructions of OpINotEqual.

    bool operator==(const Tuning&) const = default;
  };

  // Miscompilations that Ferry works around.
  struct Bugs {
    // The divergence analyses of IGC 2.40 and of Intel's CPU runtime 2026.2 can miss the join of a divergent branch
    // that has a loop, or a loop's exit, in one arm. A phi of uniform values there then gives all lanes the same one.
    bool missesSyncDependences = false;
    // IGC, from 1.0.12504 to 2.40 at least, makes `0 - x` a negation, which gives -0 for x = +0.
    bool negatesForZeroMinus = false;
    // In IGC 2.40, floor and ceil of a double give +0 where they should give -0.
    bool roundsToPositiveZero = false;
    // IGC 2.5 to 2.34 narrows a shuffle of a value that was widened from 16 bits, and moves it to where its result is
    // narrowed again. The lanes that it reads may be off there (intel-graphics-compiler issue 402).
    bool sinksNarrowShuffles = false;
    // IGC 2.40 folds a shuffle from a constant lane into its user. Where 32 lanes take two instructions, and the user's
    // result replaces the shuffled value, the second then reads what the first has written.
    bool overwritesShuffledValues = false;
    // IGC 2.40's PromoteSubByte can promote a comparison twice, if it first meets it through the back edge of a phi of
    // Bools. A branch on that comparison is then on poison, and all that follows it is deleted.
    bool poisonsLoopFlags = false;

    // The rest are of Intel's CPU runtime for OpenCL, 2026.2.
    //
    // It takes (id << n) >> 32 for a local id itself, whatever n is. And it widens `a + id` as if that could not wrap.
    bool misreadsLocalId = false;
    // Its WGLoopBoundaries pass makes a kernel's first branch, such as `if (id + a < b)`, the bound of its loop over
    // the threads. It does so though the sum may wrap, and though the threads that it leaves out take part in shuffles.
    bool dropsEarlyExitThreads = false;
    // Its vectoriser drops the mask from a load of a private array at a uniform index, and so makes the load on paths
    // that no lane takes.
    bool speculatesLocalLoads = false;
    // It threads jumps past a state machine's switch. That gives the loop several entries, which its vectoriser
    // refuses.
    bool threadsJumpsIntoLoops = false;
    // It does not take a call for convergent because the callee is. So jump threading can copy the call into the two
    // arms of a divergent branch, and each copy then sees only some of the lanes.
    bool duplicatesConvergentCalls = false;

    bool operator==(const Bugs&) const = default;
  };

  std::string name;  // "spirv", "cpu", an Intel GPU's, or a gfx name.
  Format format = Format::Spirv;
  uint32_t maxArgumentBytes = 2048;  // A larger argument block is passed by address.
  Features has;
  Tuning tuning;
  Bugs bugs;

  bool operator==(const Target&) const = default;
};

// Those with waves of 32 that LLVM 22 compiles for.
inline constexpr std::string_view kAmdArchitectures[] = {
    "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx1030", "gfx1031", "gfx1032",
    "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx1100", "gfx1101", "gfx1102",
    "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1200", "gfx1201"};

// The families of Intel's GPUs, by the names that `ocloc` takes.
struct IntelFamily {
  std::string_view name;
  bool float64;
  // Before Xe-HPC a register has 32 bytes and not 64, and EUs are fused: two threads share an instruction pointer.
  bool isXeHpcOrLater;
  MatrixUnit matrixUnit;
};

inline constexpr IntelFamily kIntelFamilies[] = {
    {"tgllp", false, false, MatrixUnit::None}, {"dg2", false, false, MatrixUnit::XeHpg},
    {"mtl", true, false, MatrixUnit::None},    {"pvc", true, true, MatrixUnit::XeHpc},
    {"bmg", true, true, MatrixUnit::XeHpc},    {"lnl", true, true, MatrixUnit::XeHpc},
    {"ptl", true, true, MatrixUnit::XeHpc},
};

// The facts that go with a name. A runtime starts from these, and corrects them from what its device reports.
inline std::optional<Target> findTarget(std::string_view name) {
  Target target{.name = std::string(name)};
  if (name.starts_with("gfx")) {
    target.format = Target::Format::AmdCodeObject;
    target.maxArgumentBytes = 4096;
    target.has = {.flushMode = true,
                  .barrierSkipsExitedThreads = true,
                  .barrierCountsWarps = true,
                  .independentWarps = true,
                  .subGroupBarrier = true,
                  .coherentVolatileLoads = true,
                  .constantSpace = true,
                  .loopHints = true,
                  .maxWorkGroupSize = true,
                  .steadyCounter = true};
    target.tuning = {.copyBytesInFlight = 64};
    if (name.starts_with("gfx11")) target.has.matrixUnit = MatrixUnit::Rdna3;
    if (name.starts_with("gfx12")) target.has.matrixUnit = MatrixUnit::Rdna4;
  } else if (auto* intel = std::ranges::find(kIntelFamilies, name, &IntelFamily::name);
             intel != std::end(kIntelFamilies)) {
    target.has = {.float64 = intel->float64,
                  .independentWarps = intel->isXeHpcOrLater,
                  .loopHints = true,
                  .dotAndBitInstructions = true,
                  .matrixUnit = intel->matrixUnit};
    target.bugs = {.missesSyncDependences = true,
                   .negatesForZeroMinus = true,
                   .roundsToPositiveZero = true,
                   .sinksNarrowShuffles = true,
                   .overwritesShuffledValues = !intel->isXeHpcOrLater,
                   .poisonsLoopFlags = true};
    target.tuning = {.registersPerThread = intel->isXeHpcOrLater ? 64U : 32U,
                     .copyBytesInFlight = 32,
                     .slowGlobalFences = true,
                     .lacksAccessOffsets = true,
                     .wantsWordLocals = true,
                     .cheapButterflyShuffle = true,
                     .slowBoolXor = true};
  } else if (name == "spirv" || name == "cpu") {
    target.has = {.loopHints = name == "cpu"};
    target.tuning = {.vectorisesLanes = name == "cpu", .wantsWordLocals = true};
    // Portable SPIR-V may be given to that runtime too.
    target.bugs = {.missesSyncDependences = true,
                   .misreadsLocalId = true,
                   .dropsEarlyExitThreads = true,
                   .speculatesLocalLoads = true,
                   .threadsJumpsIntoLoops = true,
                   .duplicatesConvergentCalls = true};
  } else {
    return std::nullopt;
  }
  return target;
}

}  // namespace ferry::abi
