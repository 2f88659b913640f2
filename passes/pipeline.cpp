#include "passes/pipeline.h"

#include <algorithm>

#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/cpu/passes.h"
#include "passes/floats/passes.h"
#include "passes/intel_gpu/passes.h"
#include "passes/interpreter/passes.h"
#include "passes/matrices/passes.h"
#include "passes/passes.h"
#include "passes/scheduling/passes.h"
#include "passes/ssa.h"
#include "support/error.h"

namespace ferry::ir::passes {
namespace {

using abi::Target;
using Bugs = Target::Bugs;
using Tuning = Target::Tuning;
using enum Stage;

// For a pass that needs no fact about the target.
template <void (*body)(Function&)>
void plain(Function& function, const Target&) {
  body(function);
}

template <auto Tuning::* fact>
bool where(const Target& target) {
  return target.tuning.*fact;
}

template <auto Bugs::* bug>
bool where(const Target& target) {
  return target.bugs.*bug;
}

bool lacksFloat64(const Target& target) { return !target.has.float64; }

bool hasMatrixUnit(const Target& target) { return target.has.matrixUnit != abi::MatrixUnit::None; }

constexpr auto kVectorises = where<&Tuning::vectorisesLanes>;
constexpr Pass kSimplify{"simplify", plain<simplify>, Ssa};
constexpr Pass kSimplifyIfVectorised{"simplify", plain<simplify>, Ssa, Ssa, kVectorises};

constexpr Pass kPipeline[] = {
    {"promote", plain<promoteVariables>, Variables, Ssa},
    // Before simplify, which folds away the vectors that it leaves.
    {"portable-matrices", lowerPortableMatrices, Ssa},
    // Before simplify too, which removes the conditions of the stores that are always due.
    {"async-copies", delayAsyncStores, Ssa},
    // Folds the offsets of accesses to slots, which the next pass needs as constants.
    kSimplify,
    // Arguments of calls pass through slots. Once they are values, the next pass can follow pointers into callees.
    {"scalarize-slots", plain<scalarizeSlots>, Ssa},
    // Every later analysis asks which memory an access touches.
    {"generic-addresses", plain<resolveGenericAddresses>, Ssa, Addressed},
    // Needs to know which accesses are shared. What later passes add to shared memory has low addresses, and fits.
    {"shared-overflow", plain<overflowSharedMemory>, Addressed},
    // After address spaces are known, since each gets its own handler; before the next pass, which would turn these
    // irreducible loops into a deep nest of hubs.
    {"interpret", plain<interpretIfTangled>, Addressed},
    // After dead branches have gone, since those can be a loop's second entry. Loops are analysed from here on.
    {"reducible", plain<makeReducible>, Addressed, Reducible},
    // These two decide branches. The fewer there are, the fewer can seem divergent to the scheduling passes.
    {"thread-invariants", plain<foldThreadInvariants>, Reducible},
    {"float-ranges", plain<foldByFloatRange>, Reducible},
    // A dead use of a product would keep it from being fused.
    kSimplify,
    // Before the scheduling passes, which must see the loop that it adds.
    {"peel-saturation", plain<peelSaturation>, Reducible, Reducible, hasMatrixUnit},
    // Before flushes become explicit, which would put a select between each product and its sum.
    {"contract", plain<contractFloats>, Reducible},
    {"flushes", lowerFlushes, Reducible, Flushed},
    // Both come after contraction, so that emulated arithmetic rounds as native does. Emulation hides what the first
    // looks for.
    {"reroll-float64", plain<rerollFloat64>, Flushed, Flushed, lacksFloat64},
    {"emulate-float64", plain<emulateFloat64>, Flushed, Flushed, lacksFloat64},
    // Just before the first use of post-dominators, so that most branches have been folded already.
    {"loop-exits", plain<addLoopExits>, Flushed, Exiting},
    // As late as may be, since it buries the kernel's control flow in the resume loop; but before the tuning passes,
    // which must see the barriers and values that it adds.
    {"synchronisation", lowerSynchronisation, Exiting, LockStep},
    kSimplify,
    // Only now is it settled which lanes run each shuffle together.
    {"absent-lanes", plain<zeroAbsentLanes>, LockStep},
    // These two move work of the whole warp, so they too wait for that. The shuffles that they add have no absent lane.
    {"pair-products", pairProducts, LockStep, LockStep, hasMatrixUnit},
    {"matrix-units", useMatrixUnits, LockStep, LockStep, hasMatrixUnit},

    // After the resume loop, which may keep values in local memory.
    {"local-words", plain<accessLocalsInWords>, LockStep, LockStep, where<&Tuning::wantsWordLocals>},
    // No later pass adds a barrier.
    {"barrier-fences", plain<narrowBarrierFences>, LockStep, LockStep, where<&Tuning::slowGlobalFences>},
    {"loop-pointers", plain<rebaseLoopPointers>, LockStep, LockStep, where<&Tuning::lacksAccessOffsets>},
    // These two estimate register pressure, so they follow all that changes it. The second acts only if that makes the
    // kernel fit, so it must see what the first has freed.
    {"rematerialise", rematerialiseIndices, LockStep, LockStep, where<&Tuning::registersPerThread>},
    {"keep-sums", keepSums, LockStep, LockStep, where<&Tuning::registersPerThread>},

    // First, so that the passes below meet fewer divergent branches.
    {"if-conversion", plain<convertIfs>, LockStep, LockStep, kVectorises},
    kSimplifyIfVectorised,
    // Before the passes that copy loops or add their own, which it would take for slow paths.
    {"slow-paths", plain<guardSlowPaths>, LockStep, LockStep, kVectorises},
    // Strides are taken along a row, so rows come first.
    {"rows", plain<launchInRows>, LockStep, LockStep, kVectorises},
    {"strides", plain<extractStrides>, LockStep, LockStep, kVectorises},
    kSimplifyIfVectorised,
    // Reads comparisons in the form `base + x` that the last two leave.
    {"bounds-checks", plain<versionBoundsChecks>, LockStep, LockStep, kVectorises},
    kSimplifyIfVectorised,
    // After versioning, whose copies have uniform trip counts and need nothing more.
    {"remainders", plain<groupLanesByRemainder>, LockStep, LockStep, kVectorises},
    // After the passes that look for divisions.
    {"library-calls", avoidLibraryCalls, LockStep, LockStep, kVectorises},
    // After strides, which tell it whether the lanes' vectors are consecutive.
    {"vector-accesses", plain<splitVectorAccesses>, LockStep, LockStep, kVectorises},
    kSimplifyIfVectorised,
    // After the last simplify, when blocks have their final lengths.
    {"long-blocks", plain<splitLongBlocks>, LockStep, LockStep, kVectorises},

    // After the last simplify, which may find more zeros and narrow values.
    {"hide-zero-minuends", plain<hideZeroMinuends>, LockStep, LockStep, where<&Bugs::negatesForZeroMinus>},
    {"hide-shuffled-values", hideShuffledValues, LockStep, LockStep, where<&Bugs::sinksNarrowShuffles>},
    // After emulation, which leaves none.
    {"rounding-signs", plain<restoreSignsOfRoundings>, LockStep, LockStep, where<&Bugs::roundsToPositiveZero>},
    // After the last pass that makes a loop.
    {"widen-loop-flags", plain<widenLoopFlags>, LockStep, LockStep, where<&Bugs::poisonsLoopFlags>},
    // After the passes that build loops or ask which branches are uniform.
    {"hide-loop-states", plain<hideLoopStates>, LockStep, LockStep, where<&Bugs::threadsJumpsIntoLoops>},
    // After the last pass that makes a phi, and after the one above, which looks for the constants that this hides.
    {"divergent-phis", plain<markDivergentPhis>, LockStep, LockStep, where<&Bugs::missesSyncDependences>},

    // After every pass that may add or remove a use of shared memory, a slot or a hidden argument.
    {"memory-layout", layOutMemory, LockStep, LaidOut},
    // Needs the size of local memory.
    {"clamp-locals", plain<clampLocalLoads>, LaidOut, LaidOut, where<&Bugs::speculatesLocalLoads>},
    // Last, so that nothing comes before its branch.
    {"hide-early-exits", plain<hideEarlyExits>, LaidOut, LaidOut, where<&Bugs::dropsEarlyExitThreads>},
};

}  // namespace

void Pass::run(Function& function, const Target& target) const {
  if (function.stage < needs)
    fail(Failure::Internal, "pass {} needs stage {}, not {}", name, toString(needs), toString(function.stage));
  body(function, target);
  function.stage = std::max(function.stage, leaves);
}

std::span<const Pass> pipeline() { return kPipeline; }

void runPipeline(Function& function, const Target& target, const Observer& observer) {
  for (const Pass& pass : kPipeline) {
    if (!pass.suits(target)) continue;
    pass.run(function, target);
    if (!observer) continue;
    observer(pass.name, function);
    verify(function);
  }
  verify(function);
}

}  // namespace ferry::ir::passes
