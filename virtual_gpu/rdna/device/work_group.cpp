#include "virtual_gpu/rdna/device/work_group.h"

#include <algorithm>

#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

// Hardware leaves in registers and LDS whatever was there, so code must not find zeros.
constexpr uint32_t kStaleWord = 0xdeadbeef;
constexpr std::byte kStaleByte{0xcd};

constexpr int kGroupTurn = 16 * Wave::kTurn;
constexpr unsigned kWorkItemIdBits = 10;

// HW_ID1: the wave's slot, its SIMD and its work-group processor.
uint32_t hardwareIdOf(uint64_t group, unsigned wave) {
  constexpr unsigned kSimds = 2 * kSimdsPerComputeUnit, kProcessors = kComputeUnits / 2;
  return wave / kSimds | wave % kSimds << 8 | group % kProcessors << 10;
}

}  // namespace

WorkGroup::WorkGroup(const KernelLaunch& launch, MemoryView& memory)
    : launch_(launch),
      memory_(memory),
      storage_(std::make_unique_for_overwrite<Wave[]>(launch.wavesPerGroup())),
      lds_(launch.ldsBytes),
      scratch_(std::make_unique_for_overwrite<std::byte[]>(size_t{launch.scratchBytesPerLane} * kLanes *
                                                           launch.wavesPerGroup())),
      caches_(cachesStayStale() ? std::make_unique<Caches>() : nullptr) {}

void WorkGroup::start(uint64_t number) {
  number_ = number;
  Extent id, size;
  for (size_t axis = 0; axis < id.size(); ++axis) {
    id[axis] = number % launch_.groupsAlong(axis);
    number /= launch_.groupsAlong(axis);
    size[axis] = std::min(launch_.groupSize[axis], launch_.gridSize[axis] - id[axis] * launch_.groupSize[axis]);
  }
  waves_ = {storage_.get(), (size[0] * size[1] * size[2] + kLanes - 1) / kLanes};
  for (unsigned index = 0; index < waves_.size(); ++index) startWave(index, id, size);
  std::ranges::fill(lds_, kStaleByte);
}

void WorkGroup::startWave(unsigned index, const Extent& groupId, const Extent& size) {
  Wave& wave = waves_[index];
  wave.pc = launch_.entry;
  wave.mode = launch_.mode;
  wave.state = Wave::State::Running;
  wave.hardwareId = hardwareIdOf(number_, index);
  wave.barriersSignalled = wave.barriersAwaited = 0;
  wave.memory = &memory_;
  wave.caches = caches_.get();
  wave.computeUnit = launch_.spansComputeUnits ? index / kSimdsPerComputeUnit % 2 : 0;
  wave.lds = lds_;
  const size_t scratchOffset = size_t{index} * kLanes * launch_.scratchBytesPerLane;
  wave.scratchBytesPerLane = launch_.scratchBytesPerLane;
  wave.scratch = scratch_.get() + scratchOffset;
  wave.scratchAddress = kScratchAddress + scratchOffset;
  wave.flatScratch = model().setsUpFlatScratch ? wave.scratchAddress : kStaleWord;
  wave.sgprHazards = {};
  wave.scoreboard.reset();

  setScalarRegisters(wave, groupId);
  wave.sgpr[kExec] = bitField(kAllLanes, 0, size[0] * size[1] * size[2] - index * kLanes);
  setVectorRegisters(wave, index * kLanes, size);
}

void WorkGroup::setScalarRegisters(Wave& wave, const Extent& groupId) const {
  wave.sgpr.fill(kStaleWord);
  wave.sgpr[kExecHigh] = wave.sgpr[kScc] = 0;
  auto next = std::ranges::copy(launch_.userRegisters, wave.sgpr.begin()).out;
  if (model().groupIdsInTrapRegisters) {
    constexpr unsigned kWaveIdShift = 25;
    wave.sgpr[kTrap + 9] = groupId[0];
    wave.sgpr[kTrap + 8] = (&wave - waves_.data()) << kWaveIdShift;
    wave.sgpr[kTrap + 7] = groupId[1] | (launch_.wantsGroupId[2] ? groupId[2] << 16 : 0);
    return;
  }
  for (size_t axis = 0; axis < groupId.size(); ++axis) {
    if (launch_.wantsGroupId[axis]) *next++ = groupId[axis];
  }
  if (launch_.wantsScratchOffset) *next = wave.scratchAddress - kScratchAddress;
}

void WorkGroup::setVectorRegisters(Wave& wave, uint32_t firstItem, const Extent& size) const {
  for (unsigned i = 1; i < launch_.vectorRegisters; ++i) wave.vgpr[i].fill(kStaleWord);
  uint32_t x = firstItem % size[0], y = firstItem / size[0] % size[1], z = firstItem / size[0] / size[1];
  for (uint32_t& packedId : wave.vgpr[0]) {
    packedId = x | y << kWorkItemIdBits | z << 2 * kWorkItemIdBits;
    if (++x < size[0]) continue;
    x = 0;
    if (++y < size[1]) continue;
    y = 0;
    ++z;
  }
  if (model().packsWorkItemIds) return;
  const Lanes packed = wave.vgpr[0];
  for (unsigned axis = 0; axis < launch_.workItemIds; ++axis) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      wave.vgpr[axis][lane] = bitField(packed[lane], axis * kWorkItemIdBits, kWorkItemIdBits);
    }
  }
}

// A barrier does not wait for waves that have ended.
void WorkGroup::releaseBarrier() {
  uint64_t complete = UINT64_MAX;
  for (const Wave& wave : waves_) {
    if (wave.state != Wave::State::Ended) complete = std::min(complete, wave.barriersSignalled);
  }
  for (Wave& wave : waves_) {
    if (wave.state == Wave::State::AtBarrier && wave.barriersAwaited <= complete) wave.state = Wave::State::Running;
  }
}

void WorkGroup::runTurn(Wave& wave, uint64_t& instructions) {
  CodeObject& code = *launch_.code;
  const bool checksSgprHazards = code.checksSgprHazards();
  uint64_t address = wave.pc;
  try {
    for (wave.turnLeft = Wave::kTurn; wave.turnLeft > 0 && wave.state == Wave::State::Running; --wave.turnLeft) {
      address = wave.pc;
      const Instruction& instruction = code.instructionAt(address);
      wave.pc += instruction.bytes;
      wave.scoreboard.issue(instruction.footprint);
      if (checksSgprHazards) wave.sgprHazards.issue(instruction.footprint);
      instruction.execute(wave);
      ++instructions;
    }
  } catch (Fault& fault) {
    fault.message = "at " + code.describe(address) + " in work-group " + std::to_string(number_) + ": " + fault.message;
    throw;
  }
}

bool WorkGroup::run(uint64_t& instructions) {
  for (int turnLeft = kGroupTurn; turnLeft > 0;) {
    bool ended = true;
    for (Wave& wave : waves_) {
      if (wave.state == Wave::State::Running) {
        runTurn(wave, instructions);
        turnLeft -= Wave::kTurn - wave.turnLeft;
      }
      ended &= wave.state == Wave::State::Ended;
    }
    if (ended) return true;
    releaseBarrier();
  }
  return false;
}

}  // namespace rdna
