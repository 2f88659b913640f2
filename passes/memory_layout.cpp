#include <algorithm>
#include <set>

#include "passes/passes.h"
#include "passes/rewrite.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ferry::ir::passes {
namespace {

// Where local addresses start. Programs walk a pointer down past the start of an array, and it must not wrap.
constexpr uint32_t kFirstLocalAddress = 1 << 20;
// A kernel may have an access, never taken, to a space where it has no variable.
constexpr uint32_t kSmallestSpace = 16;

}  // namespace

void layOutMemory(Function& function, const abi::Target& target) {
  abi::KernelLayout& layout = function.layout;
  layout = {.hiddenOffset = function.parameterBytes,
            .staticSharedBytes = function.sharedBytes,
            .subGroupSize = function.subGroupSize,
            .usesMatrixUnit = function.contains(Op::UnitProduct)};
  std::set<abi::Hidden> hidden;
  std::map<uint64_t, uint32_t> slotAddresses;
  bool usesLocal = false;
  for (Value instruction : function.instructions()) {
    if (instruction->op == Op::Hidden) hidden.insert(abi::Hidden(instruction->immediate));
    if (instruction->op == Op::SlotAddress) slotAddresses.emplace(instruction->immediate, 0);
    layout.sharedArgument |= instruction->op == Op::DynamicShared;
    if (instruction->accesses(Space::Shared) && !function.sharedBytes) layout.staticSharedBytes = kSmallestSpace;
    usesLocal |= instruction->accesses(Space::Local);
  }
  layout.hidden.assign(hidden.begin(), hidden.end());
  layout.argumentsInMemory = layout.argumentBytes() > target.maxArgumentBytes - (layout.sharedArgument ? 8 : 0);
  if (layout.sharedArgument) layout.staticSharedBytes = alignUp(function.sharedBytes, function.dynamicSharedAlignment);
  for (auto& [slot, address] : slotAddresses) {
    address = alignUp(layout.localBytes, function.slots[slot].alignment);
    layout.localBytes = address + std::max(function.slots[slot].size, 1u);
    if (layout.localBytes > abi::kMaxLocalBytes) {
      fail(Failure::Unsupported, "kernel '{}' needs more than {} bytes of local memory for each thread", function.name,
           abi::kMaxLocalBytes);
    }
  }
  if (usesLocal && !layout.localBytes) layout.localBytes = kSmallestSpace;

  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (instruction->accesses(Space::Local))
      instruction->operands[0] = builder.sub(instruction->operands[0], kFirstLocalAddress);
    switch (instruction->op) {
      case Op::SlotAddress: return builder.i32(kFirstLocalAddress + slotAddresses.at(instruction->immediate));
      case Op::DynamicShared: return builder.i32(layout.staticSharedBytes);
      case Op::Hidden: {
        auto position = std::distance(hidden.begin(), hidden.find(abi::Hidden(instruction->immediate)));
        return builder.load(kI64, builder.i32(layout.hiddenOffset + 8 * position), {.space = Space::Param});
      }
      default: return nullptr;
    }
  });
  function.slots.clear();
}

}  // namespace ferry::ir::passes
