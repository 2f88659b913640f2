// Control flow. A channel that branches is parked at its target, and runs again when the thread gets there. The
// thread itself jumps only when no channel is left to run what follows: to the JIP, the next place where some may be
// waiting. The UIP is where the channels go.
#include <utility>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/thread.h"

namespace xe {
namespace {

struct Targets {
  uint64_t jip, uip;
};

// A branch of one lane takes all channels or none.
uint32_t takers(const Thread& thread, const Statement& statement) {
  if (statement.lanes == 1) return thread.predicated(statement) & 1 ? thread.active : 0;
  return thread.active & (thread.predicated(statement) & lowBits(statement.lanes)) << statement.firstChannel;
}

void park(Thread& thread, Parked waiting) {
  if (!waiting.channels) return;
  thread.active &= ~waiting.channels;
  for (Parked& other : thread.parked) {
    if (other.address != waiting.address || other.leavesLoop != waiting.leavesLoop) continue;
    other.channels |= waiting.channels;
    return;
  }
  thread.parked.push_back(waiting);
}

void skipIfIdle(Thread& thread, uint32_t, Targets targets) {
  if (!thread.active) thread.next = targets.jip;
}

void loopBack(Thread& thread, uint32_t taken, uint64_t target) {
  if (!taken) return;
  park(thread, {thread.next, thread.active & ~taken});
  thread.next = target;
}

void goForward(Thread& thread, uint32_t taken, Targets targets) {
  if (targets.uip <= thread.address) fault("a backward goto must be goto.b");
  park(thread, {targets.uip, taken});
  skipIfIdle(thread, taken, targets);
}

void goBack(Thread& thread, uint32_t taken, Targets targets) {
  loopBack(thread, taken, targets.uip);
  skipIfIdle(thread, taken, targets);
}

void enterIf(Thread& thread, uint32_t taken, Targets targets) {
  park(thread, {targets.jip, thread.active & ~taken});
  skipIfIdle(thread, taken, targets);
}

void enterElse(Thread& thread, uint32_t, Targets targets) {
  const bool othersWait = std::ranges::count(thread.parked, thread.next, &Parked::address) != 0;
  park(thread, {targets.jip, thread.active});
  if (!othersWait) thread.next = targets.jip;
}

// Its UIP is the loop's `while`.
void leaveLoop(Thread& thread, uint32_t taken, Targets targets) {
  park(thread, {targets.uip, taken, true});
  skipIfIdle(thread, taken, targets);
}

void closeLoop(Thread& thread, uint32_t taken, Targets targets) {
  for (Parked& waiting : thread.parked) {
    if (waiting.leavesLoop && waiting.address == thread.address) waiting = {thread.next, waiting.channels};
  }
  loopBack(thread, taken, targets.jip);
}

// Targets are offsets from the instruction itself.
uint64_t targetOf(const Thread& thread, const Operand& operand) {
  return thread.address +
         static_cast<int32_t>(operand.kind == Operand::Kind::Immediate ? operand.bits : thread.get(operand.offset));
}

Opcodes::Binder branch(size_t targets, void (*take)(Thread&, uint32_t taken, Targets)) {
  return [=](Instruction& instruction) -> Action {
    instruction.expectOperands(targets);
    instruction.usage.pipe = Pipe::Integer;
    return [&instruction, take](Thread& thread) {
      take(thread, takers(thread, instruction),
           {targetOf(thread, instruction.operands.front()), targetOf(thread, instruction.operands.back())});
    };
  };
}

// It moves the whole thread, whatever channels are enabled.
Action bindJump(Instruction& instruction) {
  instruction.expectOperands(1);
  instruction.usage.pipe = Pipe::Integer;
  instruction.usage.read.addBytes(instruction.operands[0], sizeof(uint32_t));
  return [&instruction](Thread& thread) {
    if (thread.predicated(instruction) & 1) thread.next = targetOf(thread, instruction.operands[0]);
  };
}

// A call leaves its return address, from the base of instructions, and its channels in two words.
template <bool kAbsolute>
Action bindCall(Instruction& instruction) {
  instruction.expectOperands(2);
  if (!instruction.destination().isGeneral()) fault("a call needs a register for its return address");
  instruction.usage.pipe = Pipe::Integer;
  instruction.usage.written.addBytes(instruction.destination(), 2 * sizeof(uint32_t));
  instruction.usage.read.addBytes(instruction.source(0), sizeof(uint32_t));
  return [&instruction](Thread& thread) {
    const uint32_t taken = takers(thread, instruction);
    if (!taken) return;
    const uint64_t base = thread.group().launch.instructionBase, relative = targetOf(thread, instruction.source(0));
    thread.set<uint64_t>(instruction.destination().offset,
                         uint64_t{taken} << 32 | static_cast<uint32_t>(thread.next - base));
    thread.callers.push_back({std::exchange(thread.active, taken), std::exchange(thread.parked, {})});
    thread.next = kAbsolute ? base + static_cast<uint32_t>(relative - thread.address) : relative;
  };
}

Action bindReturn(Instruction& instruction) {
  instruction.expectOperands(1);
  instruction.usage.pipe = Pipe::Integer;
  instruction.usage.read.addBytes(instruction.operands[0], 2 * sizeof(uint32_t));
  return [&instruction](Thread& thread) {
    thread.active &= ~takers(thread, instruction);
    if (thread.active || !thread.parked.empty()) return;
    if (thread.callers.empty()) fault("no call is open");
    thread.next = thread.group().launch.instructionBase + thread.get(instruction.operands[0].offset);
    thread.active = thread.callers.back().channels;
    thread.parked = std::move(thread.callers.back().parked);
    thread.callers.pop_back();
  };
}

}  // namespace

void addBranches(Opcodes& table) {
  table.add("goto", branch(2, goForward));
  table.add("goto.b", branch(2, goBack));
  table.add("join", branch(1, skipIfIdle));
  table.add("if", branch(2, enterIf));
  table.add("else", branch(2, enterElse));
  table.add("endif", branch(1, skipIfIdle));
  table.add("break", branch(2, leaveLoop));
  table.add("while", branch(1, closeLoop));
  table.add("jmpi", bindJump);
  table.add("call", bindCall<false>);
  table.add("calla", bindCall<true>);
  table.add("ret", bindReturn);
}

}  // namespace xe
