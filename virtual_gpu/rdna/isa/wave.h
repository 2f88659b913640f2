// The state of one wave of 32 lanes.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "virtual_gpu/rdna/device/address_space.h"
#include "virtual_gpu/rdna/device/caches.h"
#include "virtual_gpu/rdna/device/hardware.h"
#include "virtual_gpu/rdna/isa/operand.h"
#include "virtual_gpu/rdna/isa/scoreboard.h"
#include "virtual_gpu/rdna/isa/sgpr_hazards.h"

namespace rdna {

using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

struct alignas(32) Lanes : std::array<uint32_t, kLanes> {};

constexpr bool hasLane(LaneMask mask, unsigned lane) { return mask >> lane & 1; }
// All ones if the lane is in the mask, else zero.
constexpr uint32_t laneBits(LaneMask mask, unsigned lane) { return -(mask >> lane & 1); }

template <class Visit>
void forEachLane(LaneMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

// The MODE register. f16 shares its fields with f64.
class Mode {
 public:
  enum class Rounding : uint8_t { Nearest, Up, Down, TowardZero };
  static constexpr unsigned kRoundingField = 0, kDenormalField = 4, kFieldBits = 4;
  static constexpr uint32_t kClampNanToZero = 1 << 8, kIeee = 1 << 9;

  Mode() = default;
  // Throws a Fault if `bits` ask for something that the simulator does not model.
  explicit Mode(uint32_t bits);

  uint32_t bits() const { return bits_; }
  bool clampsNanToZero() const;
  Rounding rounding(Type type) const { return static_cast<Rounding>(field(kRoundingField, type, 0)); }
  bool flushesInput(Type type) const { return !(field(kDenormalField, type, 3) & 1); }
  bool flushesOutput(Type type) const { return !(field(kDenormalField, type, 3) & 2); }

 private:
  unsigned field(unsigned start, Type type, unsigned otherwise) const {
    if (type == Type::F32) return bits_ >> start & 3;
    return type == Type::F16 || type == Type::F64 ? bits_ >> (start + 2) & 3 : otherwise;
  }

  uint32_t bits_;
};

struct Wave {
  enum class State : uint8_t { Running, AtBarrier, Ended };

  // A wave's turn is counted in instructions. One that may be waiting for another agent uses it up sooner.
  static constexpr int kTurn = 2048;
  static constexpr int kPollingCost = 128;

  std::array<uint32_t, kScalarRegisters> sgpr;
  uint64_t pc;  // While an instruction executes, the address of the next.
  Mode mode;
  State state;
  int turnLeft;
  uint32_t hardwareId;
  uint64_t barriersSignalled, barriersAwaited;
  MemoryView* memory;
  Caches* caches;  // Null if memory is coherent.
  unsigned computeUnit;
  std::span<std::byte> lds;
  std::byte* scratch;  // Lane after lane.
  uint32_t scratchBytesPerLane;
  uint64_t scratchAddress;
  uint64_t flatScratch;  // The register, which must hold that address.
  SgprHazards sgprHazards;
  Scoreboard scoreboard;
  std::array<Lanes, kVectorRegisters> vgpr;

  LaneMask exec() const { return sgpr[kExec]; }
  void notePolling() { turnLeft -= kPollingCost; }

  uint64_t readScalar(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Constant) return operand.bits;
    return sgpr[operand.index] | (operand.words > 1 ? uint64_t{sgpr[operand.index + 1]} << 32 : 0);
  }

  void writeScalar(const Operand& operand, uint64_t value) {
    sgpr[operand.index] = static_cast<uint32_t>(value);
    if (operand.words > 1) sgpr[operand.index + 1] = value >> 32;
  }

  // One or two words of any operand, as a lane sees it.
  uint64_t readLane(const Operand& operand, unsigned lane) const {
    if (!operand.isVector()) return readScalar(operand);
    return vgpr[operand.index][lane] | (operand.words > 1 ? uint64_t{vgpr[operand.index + 1][lane]} << 32 : 0);
  }

  void writeLanes(unsigned index, const Lanes& __restrict values, LaneMask mask) {
    Lanes& target = vgpr[index];
    if (mask == kAllLanes) {
      target = values;
      return;
    }
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint32_t taken = laneBits(mask, lane);
      target[lane] = (values[lane] & taken) | (target[lane] & ~taken);
    }
  }
};

}  // namespace rdna
