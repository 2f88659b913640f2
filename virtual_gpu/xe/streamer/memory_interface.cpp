// The commands that every engine has: jumps, semaphores, and moves between memory and registers.
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"
#include "virtual_gpu/xe/streamer/exec_queue.h"
#include "virtual_gpu/xe/streamer/streamer.h"

namespace xe {
namespace {

uint64_t wordAddress(const Command& command, size_t index) { return command.wide(index) & ~uint64_t{3}; }

void startBatch(Streamer& streamer, const Command& command) {
  if (bit(command[0], 15) || bit(command[0], 18)) refuse("a jump that is", "predicated or indirect");
  if (bit(command[0], 22)) streamer.returns.push_back(streamer.next);
  streamer.next = wordAddress(command, 1);
}

void endBatch(Streamer& streamer, const Command&) {
  streamer.next = streamer.returns.back();
  streamer.returns.pop_back();
}

void waitForSemaphore(Streamer& streamer, const Command& command) {
  const bool pollsRegister = bit(command[0], 16), comparesWithRegister = bit(command[0], 17);
  constexpr uint32_t kFirstGeneralRegister = 0x600;
  const uint32_t comparison = field(command[0], 14, 12);
  const uint32_t want = comparesWithRegister ? streamer.readRegister(kFirstGeneralRegister) : command[1];
  pollUntil([&] {
    if (streamer.cancelled) fault("the queue was destroyed");
    const uint32_t have = pollsRegister ? streamer.readRegister(command[2])
                                        : streamer.memory.word<uint32_t>(wordAddress(command, 2), Access::Read).load();
    const bool outcomes[] = {have > want, have >= want, have < want, have <= want, have == want, have != want};
    if (comparison >= std::size(outcomes)) fault("there is no comparison {}", comparison);
    return outcomes[comparison];
  });
}

void storeImmediate(Streamer& streamer, const Command& command) {
  if (bit(command[0], 21)) {
    streamer.memory.word<uint64_t>(wordAddress(command, 1)) = command.wide(3);
  } else {
    streamer.memory.word<uint32_t>(wordAddress(command, 1)) = command[3];
  }
}

void loadRegistersImmediately(Streamer& streamer, const Command& command) {
  for (size_t index = 1; index < command.size(); index += 2) streamer.writeRegister(command[index], command[index + 1]);
}

void storeRegister(Streamer& streamer, const Command& command) {
  if (bit(command[0], 21)) refuse("a store that is", "predicated");
  streamer.memory.word<uint32_t>(wordAddress(command, 2)) = streamer.readRegister(command[1]);
}

void loadRegister(Streamer& streamer, const Command& command) {
  streamer.writeRegister(command[1], streamer.memory.word<uint32_t>(wordAddress(command, 2), Access::Read));
}

void moveRegister(Streamer& streamer, const Command& command) {
  streamer.writeRegister(command[2], streamer.readRegister(command[1]));
}

void flushAndSignal(Streamer& streamer, const Command& command) {
  constexpr uint32_t kTimestamp = 3;
  if (const uint32_t operation = field(command[0], 15, 14))
    streamer.memory.word<uint64_t>(command.wide(1) & ~uint64_t{7}) =
        operation == kTimestamp ? ticks() : command.wide(3);
}

constexpr CommandKind kMemoryInterfaceCommands[] = {
    {"MI_NOOP", 0x00 << 23, 0},
    {"MI_USER_INTERRUPT", 0x02 << 23, 0},
    {"MI_ARB_CHECK", 0x05 << 23, 0},
    {"MI_MEM_FENCE", 0x09 << 23, 0},
    {"MI_BATCH_BUFFER_END", 0x0a << 23, 0, endBatch},
    {"MI_SEMAPHORE_WAIT", 0x1c << 23, 8, waitForSemaphore},
    {"MI_STORE_DATA_IMM", 0x20 << 23, 10, storeImmediate},
    {"MI_LOAD_REGISTER_IMM", 0x22 << 23, 8, loadRegistersImmediately},
    {"MI_STORE_REGISTER_MEM", 0x24 << 23, 8, storeRegister},
    {"MI_FLUSH_DW", 0x26 << 23, 6, flushAndSignal},
    {"MI_LOAD_REGISTER_MEM", 0x29 << 23, 8, loadRegister},
    {"MI_LOAD_REGISTER_REG", 0x2a << 23, 8, moveRegister},
    {"MI_BATCH_BUFFER_START", 0x31 << 23, 8, startBatch},
};

}  // namespace

std::span<const CommandKind> memoryInterfaceCommands() { return kMemoryInterfaceCommands; }

}  // namespace xe
