// Waits, the barrier, and the end of a thread.
#include "virtual_gpu/xe/isa/message.h"

namespace xe {
namespace {

void doNothing(Thread&) {}

// With no mask, it waits for every token.
template <uint32_t Waits::* tokens>
Action bindTokenWait(Instruction& instruction) {
  instruction.expectOperands(1);
  const Operand& mask = instruction.operands[0];
  instruction.waits.*tokens |= mask.isNull() ? ~0U : mask.bits;
  return doNothing;
}

Action bindBarrierWait(Instruction& instruction) {
  instruction.expectOperands(1);
  const Operand& barrier = instruction.operands[0];
  if (barrier.kind > Operand::Kind::Immediate || barrier.bits) refuse("a barrier that is", "named");
  return [](Thread& thread) { thread.awaitedPhase = thread.signalledPhase; };
}

// The payload's third word says which barrier it is, and how many threads take part.
void signalBarrier(Thread& thread, uint32_t word) {
  Group& group = thread.group();
  if (!group.launch.hasBarrier) fault("the kernel was started without a barrier");
  const uint32_t producers = field(word, 23, 16), consumers = field(word, 31, 24);
  if (field(word, 7, 0) || field(word, 15, 14) || producers != consumers) refuse("a barrier that is", "named");
  const bool skipsEndedThreads = model().isXe2() && bit(word, 8);
  thread.signalledPhase =
      group.barrier.signal(skipsEndedThreads ? std::nullopt : std::optional(producers), group.liveThreads);
}

Action bindGateway(Instruction& instruction) {
  constexpr uint32_t kEndOfThread = 0, kSignalBarrier = 4;
  const Message message(instruction, Unit::Gateway);
  const uint32_t kind = field(message.descriptor(), 2, 0);
  if (kind == kEndOfThread && instruction.endsThread) return [](Thread& thread) { thread.end(); };
  if (kind != kSignalBarrier || instruction.endsThread) message.refuseKind();
  return [message](Thread& thread) {
    if (thread.executing(message.instruction())) signalBarrier(thread, thread.get(message.payload().offset + 8));
  };
}

}  // namespace

void addSynchronisation(Opcodes& table) {
  table.add("nop", [](Instruction&) { return doNothing; });
  table.add("sync.nop", [](Instruction&) { return doNothing; });
  table.add("sync.allrd", bindTokenWait<&Waits::sourcesRead>);
  table.add("sync.allwr", bindTokenWait<&Waits::resultsWritten>);
  table.add("sync.bar", bindBarrierWait);
  table.add("send.gtwy", bindGateway);
}

}  // namespace xe
