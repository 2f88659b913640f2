#include <algorithm>
#include <numeric>

#include "passes/cpu/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

constexpr uint32_t kHalfWarp = abi::kWarpSize / 2, kQuarterWarp = abi::kWarpSize / 4;

// A volatile access or a system call may belong to code that counts on a warp's lock step.
bool dependsOnWarps(const Function& function) {
  return std::ranges::any_of(function.instructions(), [](Value each) {
    return each->op == Op::CallWithEffects || (each->seesConvergence() && each->op != Op::Barrier);
  });
}

// A whole warp is four AVX2 vectors, whose chains of arithmetic overlap. Half a warp does better where there is much
// else: masks, values that are saved at a barrier, or more than the registers hold.
bool gainsFromHalfWarps(const Function& function) {
  constexpr unsigned kWideBits = 128;
  return function.blockShape->x < function.maxThreads ||
         std::ranges::any_of(
             function.instructions(),
             [](Value each) {
               return each->op == Op::Barrier || each->op == Op::Atomic || each->type.bits() >= kWideBits;
             });
}

bool isMostlyAccesses(const Function& function) {
  // About what a gather costs beyond a contiguous access, in other instructions.
  constexpr size_t kGatherCost = 16;
  size_t instructions = 0, accesses = 0;
  for (Value instruction : function.instructions()) {
    accesses += instruction->accesses(Space::Global) || instruction->accesses(Space::Shared);
    ++instructions;
  }
  return accesses * kGatherCost >= instructions;
}

}  // namespace

void launchInRows(Function& function) {
  if (!function.blockShape) return;
  uint32_t length = abi::kWarpSize;
  if (!dependsOnWarps(function) && gainsFromHalfWarps(function)) {
    const uint32_t within = std::gcd(function.blockShape->x, abi::kWarpSize);  // Never spans two of the block's rows.
    if (within >= kHalfWarp || (within == kQuarterWarp && isMostlyAccesses(function))) length = within;
    function.subGroupSize = std::min(length, kHalfWarp);
  }
  if (function.maxThreads % length) return;
  function.rowLength = length;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction->op != Op::LocalId) return nullptr;
    Value row = builder.append({.op = Op::LocalId, .type = kI32, .immediate = 1});
    return builder.add(builder.mul(row, length), builder.threadIndex());
  });
}

}  // namespace ferry::ir::passes
