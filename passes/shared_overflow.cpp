#include <utility>

#include "passes/passes.h"
#include "passes/rewrite.h"

namespace ferry::ir::passes {
namespace {

// The global address that this block's shared address 0 would have. A piece of a launch is whole along each axis but
// its last, so the blocks' numbers within it are dense.
Value overflowOrigin(Builder& builder) {
  auto index = [&](unsigned axis) {
    return builder.resize(kI64, builder.append({.op = Op::BlockIndex, .type = kI32, .immediate = axis}));
  };
  Value block = builder.mul(index(2), builder.hidden(abi::Hidden::GridY));
  block = builder.add(block, index(1));
  block = builder.mul(block, builder.hidden(abi::Hidden::GridX));
  block = builder.add(block, index(0));
  Value offset = builder.mul(block, builder.hidden(abi::Hidden::SharedOverflowBytes));
  return builder.sub(builder.add(builder.hidden(abi::Hidden::SharedOverflow), offset),
                     builder.function().sharedOverflowStart);
}

}  // namespace

void overflowSharedMemory(Function& function) {
  if (!function.sharedOverflowStart) return;
  Value origin = nullptr;
  rewrite(function, [&](Builder& builder, Value instruction) -> Value {
    if (!origin) origin = overflowOrigin(builder);  // At the start of the entry, which is visited first.
    if (!instruction->accesses(Space::Shared)) return nullptr;
    // An access is aligned, so it lies wholly on one side.
    Value address = builder.add(instruction->operands[0], instruction->access.offset);
    const bool yields = instruction->type != kVoid;
    Variable result = function.addVariable(instruction->type);
    auto perform = [&](Instruction access) {
      Value value = builder.append(std::move(access));
      if (yields) builder.write(result, value);
    };
    builder.ifThen(
        builder.ult(address, function.sharedOverflowStart), [&] { perform(*instruction); },
        [&] {
          Instruction global = *instruction;
          global.operands[0] = builder.add(origin, builder.resize(kI64, address));
          global.access.space = Space::Global;
          global.access.offset = 0;
          if (global.access.order == Order::Relaxed) global.access.scope = Scope::Block;  // No other block sees it.
          perform(std::move(global));
        });
    return yields ? builder.read(result) : erased(builder);
  });
}

}  // namespace ferry::ir::passes
