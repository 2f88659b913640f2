#include "virtual_gpu/xe/isa/thread.h"

#include <xmmintrin.h>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"

namespace xe {

// IGC puts the number together again from these fields: in sr0.0 the thread within its EU, the EU, and on Xe-HPG the
// core; in Xe2's msg0.0 the core.
Thread::Thread(uint32_t number) : number_(number) {
  registers_.fill(Group::kJunk);
  const uint32_t slot = field(number, 2, 0);
  set<uint32_t>(kState, model().isXe2() ? slot | field(number, 5, 3) << 4
                                        : slot | field(number, 4, 3) << 4 | field(number, 11, 5) << 7);
  set<uint32_t>(kMessageControl, number >> 6);
}

void Thread::start(Group& group, uint32_t channels) {
  const Launch& launch = group.launch;
  if (number_ >= model().hardwareThreads()) refuse("kernels side by side that need", "more threads than the GPU has");
  group_ = &group;
  ended_ = false;
  address = launch.entry;
  active = channels;
  signalledPhase = awaitedPhase = 0;
  parked.clear();
  callers.clear();
  pendingRows.clear();
  absentRegisters_ = ~RegisterSet() << launch.registers();
  scoreboard_.reset();
  constexpr uint32_t kDispatchMask = kState + 8, kVectorMask = kState + 12;
  set<uint32_t>(kDispatchMask, channels);
  set<uint32_t>(kVectorMask, channels);
  set<uint32_t>(kControl,
                launch.rounding << Control::kRoundingShift | (launch.keepsSubnormals ? Control::kKeepSubnormals : 0));
}

void Thread::resume() const {
  constexpr unsigned kModes[] = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN, _MM_ROUND_TOWARD_ZERO};
  if (get(kControl) & Control::kAlternativeFloats) refuse("the floating-point mode", "ALT");
  _mm_setcsr(_MM_MASK_MASK | kModes[get(kControl) >> Control::kRoundingShift & 3]);
}

void Thread::rejoin() {
  std::erase_if(parked, [&](const Parked& waiting) {
    const bool arrived = waiting.address == address && !waiting.leavesLoop;
    if (arrived) active |= waiting.channels;
    return arrived;
  });
}

void Thread::execute(const Instruction& instruction) {
  if (!parked.empty()) rejoin();
  set<uint32_t>(kChannelEnables, active);
  set<uint64_t>(kTimestamps, get<uint64_t>(kTimestamps) + 1);
  next = address + instruction.bytes;
  try {
    const Usage& usage = instruction.usage;
    if (((usage.read.registers | usage.written.registers) & absentRegisters_).any())
      fault("the thread has only {} registers", group_->launch.registers());
    scoreboard_.issue(instruction, active);
    instruction.execute(*this);
  } catch (Fault& fault) {
    fault.message = format("`{}`: {}", instruction.text, fault.message);
    throw;
  }
  if (next != address + instruction.bytes) scoreboard_.drainPipes();
  address = next;
}

void Thread::end() {
  if (!parked.empty()) fault("some channels are still waiting at a branch's target");
  ended_ = true;
  group_->barrier.releaseIfFull(--group_->liveThreads);
}

uint32_t Thread::enabled(const Statement& statement) const {
  return (statement.noMask ? ~0U : active >> statement.firstChannel) & lowBits(statement.lanes);
}

uint32_t Thread::predicated(const Statement& statement) const {
  if (!statement.predicate) return ~0U;
  const auto [inverted, all, group] = *statement.predicate;
  uint32_t flags = get(kFlags + statement.flag / 8);
  for (unsigned first = 0; group > 1 && first < kMaxLanes; first += group) {
    const uint32_t members = lowBits(group) << first;
    const bool holds = all ? (flags & members) == members : (flags & members) != 0;
    flags = holds ? flags | members : flags & ~members;
  }
  return (inverted ? ~flags : flags) >> statement.firstChannel;
}

void Thread::setFlags(const Statement& statement, uint32_t lanes, uint32_t values) {
  const uint32_t offset = kFlags + statement.flag / 8;
  set<uint32_t>(offset, (get(offset) & ~(lanes << statement.firstChannel)) | (values & lanes)
                                                                                 << statement.firstChannel);
}

}  // namespace xe
