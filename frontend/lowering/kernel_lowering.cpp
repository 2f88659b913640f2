#include "frontend/lowering/kernel_lowering.h"

#include <algorithm>
#include <cstddef>

#include "abi/status.h"
#include "frontend/ptx/body_parser.h"
#include "frontend/ptx/limits.h"
#include "support/numbers.h"

namespace ferry::frontend {

using ir::Builder;
using ir::Value;

void buildTrap(Builder& builder, unsigned error) {
  builder.store(builder.hidden(abi::Hidden::Status), builder.i32(error),
                {.order = ir::Order::Relaxed, .scope = ir::Scope::System, .offset = offsetof(FerryStatus, error)});
  builder.exitAfterError();
}

KernelLowering::KernelLowering(const Program& program, uint32_t kernel, const abi::Variant& variant,
                               ir::Function& function)
    : program_(program),
      entry_(kernel),
      variant_(variant),
      function_(function),
      shared_(program.sharedLayout(kernel)),
      routineChoice_(chooseRoutines(program, kernel)),
      prologue_(function, function.addBlock()) {
  const ptx::Function& syntax = program.function(kernel);
  function.name = syntax.name;
  function.sharedBytes = shared_.bytes;
  function.dynamicSharedAlignment = shared_.dynamicAlignment;
  function.sharedOverflowStart = variant.sharedOverflowStart;
  function.blockShape = variant.block ? variant.block : syntax.requiredThreads;
  if (auto bound = function.blockShape ? function.blockShape : syntax.maxThreads) {
    function.maxThreads = std::clamp<uint64_t>(bound->volume(), 1, abi::kMaxThreadsPerBlock);
  }
  if (function.blockShape && function.blockShape->volume() != function.maxThreads) {
    fail(Failure::InvalidValue, "a block must have 1 to {} threads, not {}", abi::kMaxThreadsPerBlock,
         function.blockShape->volume());
  }
  if (syntax.refusal) diagnostics_.add(*syntax.refusal);
}

void KernelLowering::run() {
  Builder builder(function_, function_.addBlock());
  ir::Block* start = builder.block();
  Frame& kernel = addFrame(entry_, false);
  kernel.enter(builder, {});
  kernel.leave(builder);
  builder.exit();

  for (size_t next = 0; next < frames_.size(); ++next) frames_[next].lower();  // Lowering a call adds a frame.
  diagnostics_.check(format("kernel '{}' cannot be translated:", function_.name), program_.syntax().sources);
  if (clusterBarrier_) clusterBarrier_->leaveAtExits(function_);
  connectRoutines();
  prologue_.jump(start);
  function_.parameterBytes = parameterBytes();
  function_.sortBlocks();
}

void KernelLowering::checkSize() const {
  if (function_.instructionCount() + function_.blocks.size() <= ptx::kMaxKernelInstructions) return;
  fail(Failure::Unsupported, "kernel '{}' needs more than {} instructions, which is Ferry's limit", function_.name,
       ptx::kMaxKernelInstructions);
}

const ptx::Body& KernelLowering::bodyOf(uint32_t function) {
  auto [entry, isNew] = bodies_.try_emplace(function);
  if (isNew) entry->second = ptx::parseBody(program_.syntax(), program_.function(function));
  return entry->second;
}

Frame& KernelLowering::addFrame(uint32_t function, bool isReentrant) {
  return frames_.emplace_back(*this, function, isReentrant);
}

Words KernelLowering::call(Builder& builder, uint32_t caller, uint32_t callee, std::span<const Value> arguments) {
  if (routineChoice_.cycles.contains(callee)) return callRoutine(builder, caller, callee, arguments);
  Frame& frame = addFrame(callee, false);
  frame.enter(builder, arguments);
  return frame.leave(builder);
}

void KernelLowering::chooseCallee(Builder& builder, Value address, std::span<const uint32_t> candidates,
                                  const std::function<void(uint32_t)>& call) const {
  ir::Block* done = function_.addBlock();
  for (uint32_t candidate : candidates) {
    ir::Block *chosen = function_.addBlock(), *next = function_.addBlock();
    builder.branch(builder.eq(address, program_.functionAddress(candidate)), chosen, next);
    builder.moveTo(chosen);
    call(candidate);
    builder.jump(done);
    builder.moveTo(next);
  }
  buildTrap(builder, kFerryTrap);
  builder.moveTo(done);
}

Value KernelLowering::addressOfVariable(Builder& builder, uint32_t index) {
  const ptx::Variable& variable = program_.variable(index);
  if (variable.space == ptx::StateSpace::Local) {
    auto [slot, isNew] = moduleSlots_.try_emplace(variable.definition);
    if (isNew) slot->second = function_.addSlot({static_cast<uint32_t>(variable.size), variable.alignment});
    return builder.slotAddress(slot->second);
  }
  if (variable.isDynamicShared()) return builder.append({.op = ir::Op::DynamicShared, .type = ir::kI32});
  if (variable.space == ptx::StateSpace::Shared) return builder.i32(shared_.addresses.at(variable.definition));
  if (variable.space == ptx::StateSpace::Const) return builder.i32(program_.variableOffset(index));
  return builder.add(builder.hidden(abi::Hidden::Variables), program_.variableOffset(index));
}

ir::Variable KernelLowering::moduleRegister(const ptx::Operand& reg) {
  const ptx::Variable& variable = program_.variable(reg.index / ptx::kMaxElements);
  if (variable.type != reg.type) ptx::reject(reg.text, "'{}' is defined with another type", reg.text);
  auto [entry, isNew] =
      moduleRegisters_.try_emplace(variable.definition * ptx::kMaxElements + reg.index % ptx::kMaxElements);
  // The device runtime keeps its last error in one, and counts on its starting as 0.
  if (isNew) entry->second = prologue_.variable(prologue_.constant(reg.type->held, 0));
  return entry->second;
}

uint32_t KernelLowering::parameterBytes() const {
  std::vector<abi::Parameter> parameters = layOutParameters(program_.function(entry_));
  return parameters.empty() ? 0 : alignUp(parameters.back().offset + parameters.back().size, 8);
}

Value KernelLowering::parameterCopy(Builder& builder) {
  if (!parameterCopy_) {
    ir::Slot slot{parameterBytes(), 16};
    for (const ptx::Variable& each : program_.function(entry_).parameters)
      slot.alignment = std::max(slot.alignment, each.alignment);
    parameterCopy_ = function_.addSlot(slot);
    for (uint32_t offset = 0; offset < slot.size; offset += 8) {
      Value word = prologue_.load(ir::kI64, prologue_.i32(offset), {.space = ir::Space::Param});
      prologue_.store(prologue_.add(prologue_.slotAddress(*parameterCopy_), offset), word, {.space = ir::Space::Local});
    }
  }
  return builder.slotAddress(*parameterCopy_);
}

ir::Variable KernelLowering::stackTop() {
  if (!stackTop_) {
    constexpr uint32_t kRoomForSlots = 32 << 10;
    // The limit was chosen for NVIDIA's frames, and Ferry's may be larger.
    uint64_t bytes =
        std::min<uint64_t>(2 * alignUp<uint64_t>(variant_.stackBytes, 16) + 256, abi::kMaxLocalBytes - kRoomForSlots);
    stack_ = function_.addSlot({static_cast<uint32_t>(bytes), 16});
    stackTop_ = prologue_.variable(prologue_.slotAddress(*stack_));
  }
  return *stackTop_;
}

Value KernelLowering::allocateOnStack(Builder& builder, Value bytes, uint32_t alignment) {
  Value start = builder.bitAnd(builder.add(builder.read(stackTop()), alignment - 1), -uint64_t{alignment});
  Value used = builder.resize(ir::kI64, builder.sub(start, builder.slotAddress(*stack_)));
  Value wanted = builder.binary(ir::Op::UMin, builder.resize(ir::kI64, bytes), UINT32_MAX);
  ir::Block *overflow = function_.addBlock(), *room = function_.addBlock();
  builder.branch(builder.ult(function_.slots[*stack_].size, builder.add(used, wanted)), overflow, room);
  builder.moveTo(overflow);
  buildTrap(builder, kFerryStackOverflow);
  builder.moveTo(room);
  builder.write(stackTop(), builder.add(start, builder.resize(ir::kI32, bytes)));
  return start;
}

ir::Variable KernelLowering::lastClockReading() {
  if (!lastClockReading_) lastClockReading_ = prologue_.variable(prologue_.i64(0));
  return *lastClockReading_;
}

const ClusterBarrier& KernelLowering::clusterBarrier() {
  return clusterBarrier_ ? *clusterBarrier_ : clusterBarrier_.emplace(prologue_);
}

}  // namespace ferry::frontend
