#include <algorithm>

#include "frontend/passes/rewrite.h"
#include "frontend/passes/vector_lanes.h"

namespace ferry::ir {
namespace {

constexpr uint32_t kHalfWarp = abi::kWarpSize / 2;

bool gainsFromHalfWarps(const Function& function) {
  // About what a gather costs beyond a contiguous access, in other instructions.
  constexpr size_t kGatherCost = 16;
  const abi::Dim3& shape = *function.blockShape;
  if (shape.volume() == shape.x || shape.x % abi::kWarpSize != kHalfWarp) return false;

  size_t instructions = 0, accesses = 0;
  for (Value instruction : function.instructions()) {
    const bool seesWarps = instruction->involvesOthers() && instruction->op != Op::Barrier;
    if (seesWarps || instruction->op == Op::CallActing) return false;
    accesses += instruction->accesses(Space::Global) || instruction->accesses(Space::Shared);
    ++instructions;
  }
  // A row that fills half of a vector doubles the cost of all else.
  return accesses * kGatherCost >= instructions;
}

// In a flat launch the compiler turns a bounds check into the bound of its loop over the threads, and needs no masks.
// It cannot if threads meet, and a flat launch hides the parts of an index that is taken apart.
bool isBestFlat(const Function& function) {
  return std::ranges::none_of(function.instructions(), [](Value each) {
    const bool divides = each->op == Op::And || each->op == Op::LShr || each->op == Op::URem || each->op == Op::UDiv;
    return each->has(kConverges) || (divides && each->operands[0]->op == Op::ThreadIndex);
  });
}

}  // namespace

void launchInRows(Function& function) {
  if (!function.blockShape || isBestFlat(function)) return;
  const uint32_t length = gainsFromHalfWarps(function) ? kHalfWarp : abi::kWarpSize;
  if (function.maxThreads % length) return;
  function.rowLength = length;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction->op != Op::ThreadIndex) return nullptr;
    Value row = builder.append({.op = Op::ThreadIndex, .type = kI32, .immediate = 1});
    return builder.add(builder.mul(row, length), builder.threadIndex());
  });
}

}  // namespace ferry::ir
