// The compute engine's commands: its state, and the walker, which starts a kernel.
#include "virtual_gpu/xe/device/dispatch.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"
#include "virtual_gpu/xe/streamer/streamer.h"

namespace xe {
namespace {

enum PostSync : uint32_t { kNoWrite = 0, kWriteImmediate = 1, kWriteTimestamp = 3 };

void setBaseAddresses(Streamer& streamer, const Command& command) {
  const auto set = [&](size_t index, uint64_t& base) {
    if (bit(command[index], 0)) base = command.wide(index) & ~lowBits(12);
  };
  set(1, streamer.compute.generalBase);
  set(4, streamer.compute.surfaceBase);
  set(10, streamer.compute.instructionBase);
  set(16, streamer.compute.bindlessBase);
}

// The upper half of the word says which bits of the lower half to take.
void setComputeMode(Streamer& streamer, const Command& command) {
  constexpr unsigned kLargeRegisterFile = 15;
  if (bit(command[1], 16 + kLargeRegisterFile))
    streamer.compute.largeRegisterFile = bit(command[1], kLargeRegisterFile);
}

void setFrontEnd(Streamer& streamer, const Command& command) {
  streamer.compute.scratchSurface = command[1] & ~lowBits(10);
}

void controlPipe(Streamer& streamer, const Command& command) {
  if (const uint32_t operation = field(command[1], 15, 14))
    streamer.memory.word<uint64_t>(command.wide(2) & ~uint64_t{3}) =
        operation == kWriteTimestamp ? ticks() : command.wide(4);
}

// INTERFACE_DESCRIPTOR_DATA.
void readKernel(const Command& descriptor, Launch& launch) {
  constexpr uint32_t kSharedKibibytes[] = {0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128};
  const uint32_t sharedSize = field(descriptor[5], 20, 16);
  if (sharedSize >= (model().isXe2() ? std::size(kSharedKibibytes) : 8)) fault("there is no SLM size {}", sharedSize);
  if (bit(descriptor[2], 16)) refuse("the floating-point mode", "ALT");
  launch.entry = launch.instructionBase + (descriptor[0] & ~lowBits(6));
  launch.bindingTable = descriptor[4] & lowBits(21) & ~lowBits(5);
  launch.threads = field(descriptor[5], 9, 0);
  launch.sharedBytes = kSharedKibibytes[sharedSize] << 10;
  launch.rounding = field(descriptor[5], 23, 22);
  launch.keepsSubnormals = bit(descriptor[2], 19);
  launch.hasBarrier = field(descriptor[5], 30, 28) != 0;
}

void readWalk(const Command& walker, Launch& launch) {
  if (field(walker[0], 10, 8)) refuse("a walker that is", "predicated, partitioned or indirect");
  if (field(walker[4], 21, 19)) refuse("local ids that are", "tiled");
  launch.indirectData = walker[3] & ~lowBits(6);
  launch.lanes = 8U << field(walker[4], 31, 30);
  launch.generatedIds = bit(walker[4], 29) ? field(walker[4], 28, 26) : 0;
  launch.walkOrder = field(walker[4], 24, 22);
  launch.lastThreadMask = walker[5];
  for (unsigned axis = 0; axis < 3; ++axis) {
    launch.groupSize[axis] = field(walker[6], 10 * axis + 9, 10 * axis) + 1;
    launch.firstGroup[axis] = walker[10 + axis];
    launch.groups[axis] = walker[7 + axis] - std::min(walker[7 + axis], walker[10 + axis]);
  }
}

// POSTSYNC_DATA. Its timestamps are the context's and the device's at the start, and then both at the end.
void signalEnd(MemoryView& memory, const Command& postSync, uint64_t start) {
  const uint64_t address = postSync.wide(1), end = ticks();
  const auto stamp = [&]<class Word>(Word) {
    // The host polls the context's end.
    for (const unsigned index : {0, 1, 3, 2})
      memory.word<Word>(address + index * sizeof(Word)) = index < 2 ? start : end;
  };
  switch (field(postSync[0], 1, 0)) {
    case kNoWrite: break;
    case kWriteImmediate: memory.word<uint64_t>(address) = postSync.wide(3); break;
    case kWriteTimestamp: model().isXe2() ? stamp(uint64_t{}) : stamp(uint32_t{}); break;
    default: fault("there is no such operation after a walker");
  }
}

void walk(Streamer& streamer, const Command& walker) {
  const Command descriptor = walker.from(model().isXe2() ? 19 : 18), postSync = descriptor.from(8);
  Launch launch{streamer.compute};
  launch.cancelled = &streamer.cancelled;
  readWalk(walker, launch);
  readKernel(descriptor, launch);
  if (bit(walker[4], 25)) {
    for (size_t index = 0; index < 8; ++index) launch.inlineData.push_back(postSync[5 + index]);
  }
  const uint64_t start = ticks();
  dispatch(launch);
  signalEnd(streamer.memory, postSync, start);
}

constexpr CommandKind kComputeCommands[] = {
    {"STATE_PREFETCH", 0x6003'0000, 8},
    {"STATE_BASE_ADDRESS", 0x6101'0000, 8, setBaseAddresses},
    {"STATE_SIP", 0x6102'0000, 8},
    {"STATE_COMPUTE_MODE", 0x6105'0000, 8, setComputeMode},
    {"STATE_SYSTEM_MEM_FENCE_ADDRESS", 0x6109'0000, 8},
    {"STATE_CONTEXT_DATA_BASE_ADDRESS", 0x610b'0000, 8},
    {"PIPELINE_SELECT", 0x6904'0000, 0},
    {"CFE_STATE", 0x7200'0000, 8, setFrontEnd},
    {"COMPUTE_WALKER", 0x7208'0000, 8, walk},
    {"3DSTATE_BINDING_TABLE_POOL_ALLOC", 0x7919'0000, 8},
    {"PIPE_CONTROL", 0x7a00'0000, 8, controlPipe},
    {"RESOURCE_BARRIER", 0xac00'0000, 8},
};

}  // namespace

std::span<const CommandKind> computeCommands() { return kComputeCommands; }

}  // namespace xe
