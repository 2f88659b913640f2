// Branches, calls, messages, hardware registers, and registers indexed by M0.
#include "virtual_gpu/rdna/device/model.h"
#include "virtual_gpu/rdna/fault.h"
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {

Mode::Mode(uint32_t bits) : bits_(bits) {
  const uint32_t required = model().hasIeeeAndClampModes ? kIeee : 0;
  const uint32_t optional = model().hasIeeeAndClampModes ? 0xff | kClampNanToZero : 0xff;
  if ((bits & ~optional) != required) refuse("the MODE", hex(bits));
}

bool Mode::clampsNanToZero() const { return (bits_ & kClampNanToZero) != 0 || !model().hasIeeeAndClampModes; }

namespace {

constexpr int kWordBytes = 4;

int64_t branchDistance(Statement& statement) {
  statement.skipOperand();
  return int64_t{static_cast<int16_t>(statement.immediate())} * kWordBytes;
}

template <ScalarRegister kTested, bool kIfSet>
Action bindConditionalBranch(Statement& statement) {
  statement.footprint().reads(Operand::scalar(kTested));
  return [distance = branchDistance(statement)](Wave& wave) {
    if ((wave.sgpr[kTested] != 0) == kIfSet) wave.pc += distance;
  };
}

void addBranches(Opcodes& table) {
  table.add("s_cbranch_scc0", bindConditionalBranch<kScc, false>);
  table.add("s_cbranch_scc1", bindConditionalBranch<kScc, true>);
  table.add("s_cbranch_vccz", bindConditionalBranch<kVcc, false>);
  table.add("s_cbranch_vccnz", bindConditionalBranch<kVcc, true>);
  table.add("s_cbranch_execz", bindConditionalBranch<kExec, false>);
  table.add("s_cbranch_execnz", bindConditionalBranch<kExec, true>);
  table.add(
      "s_branch", +[](Statement& statement) -> Action {
        return [distance = branchDistance(statement)](Wave& wave) { wave.pc += distance; };
      });
  table.add(
      "s_getpc_b64", +[](Statement& statement) -> Action {
        return [to = statement.destination()](Wave& wave) { wave.writeScalar(to, wave.pc); };
      });
  table.add(
      "s_setpc_b64", +[](Statement& statement) -> Action {
        return [target = statement.source(Type::U64)](Wave& wave) { wave.pc = wave.readScalar(target); };
      });
  table.add(
      "s_swappc_b64", +[](Statement& statement) -> Action {
        statement.footprint().unit = Footprint::Unit::Other;  // A callee reads its link without s_wait_alu.
        const Operand link = statement.destination(), target = statement.source(Type::U64);
        return [=](Wave& wave) { wave.writeScalar(link, std::exchange(wave.pc, wave.readScalar(target))); };
      });
  table.add(
      "s_call_b64", +[](Statement& statement) -> Action {
        statement.footprint().unit = Footprint::Unit::Other;
        const Operand link = statement.destination();
        return [link, distance = branchDistance(statement)](Wave& wave) {
          wave.writeScalar(link, std::exchange(wave.pc, wave.pc + distance));
        };
      });
}

void doNothing(Wave&) {}

void addScheduling(Opcodes& table) {
  // Each instruction completes before the next begins, and neither instructions nor scalar loads are cached.
  addWithoutOperands(table,
                     {"s_nop", "v_nop", "s_clause", "s_delay_alu", "s_set_inst_prefetch_distance", "s_setprio",
                      "s_wakeup", "s_icache_inv", "s_dcache_inv"},
                     doNothing);
  addWithoutOperands(table, {"s_sleep"}, [](Wave& wave) { wave.notePolling(); });
  addWithoutOperands(table, {"s_endpgm"}, [](Wave& wave) { wave.state = Wave::State::Ended; });
}

Action bindTrap(Statement& statement) {
  constexpr uint16_t kDebugTrap = 3;  // Does nothing unless a debugger is attached.
  statement.skipOperand();
  if (statement.immediate() == kDebugTrap) return doNothing;
  return [](Wave&) { throw Fault{"the kernel trapped"}; };
}

Action bindMessage(Statement& statement) {
  constexpr uint16_t kDeallocateVgprs = 3;
  statement.skipOperand();
  if (statement.immediate() != kDeallocateVgprs || model().generation == Generation::Rdna2)
    refuse("the message", hex(statement.immediate()));
  return doNothing;
}

Action bindMessageWithReply(Statement& statement) {
  constexpr uint8_t kGetRealTime = 0x83;
  const Operand to = statement.destination();
  const auto message = static_cast<uint8_t>(statement.immediate());
  statement.skipOperand();
  if (message != kGetRealTime) refuse("the message", hex(message));
  statement.footprint().uses(kMessagePipe);
  return [to](Wave& wave) {
    wave.writeScalar(to, clockTicks() / (kClockHertz / kRealTimeHertz));
    wave.notePolling();
  };
}

// The bits of a hardware register that s_getreg or s_setreg names.
struct HardwareField {
  enum Register : unsigned {
    kMode = 1,
    kFlatScratchLow = 20,
    kFlatScratchHigh = 21,
    kHardwareId = 23,
    kShaderCycles = 29,
    kShaderCyclesHigh = 30
  };

  unsigned id, offset, width;

  static HardwareField of(Statement& statement) {
    statement.skipOperand();
    const unsigned bits = statement.immediate();
    return {bits & 63, bits >> 6 & 31, (bits >> 11) + 1};
  }

  uint32_t read(const Wave& wave) const {
    const unsigned cycleBits = model().shaderCycleBits;
    switch (id) {
      case kMode: return bitField(wave.mode.bits(), offset, width);
      case kHardwareId: return bitField(wave.hardwareId, offset, width);
      case kShaderCycles: return bitField(bitField(clockTicks(), 0, cycleBits), offset, width);
      case kShaderCyclesHigh:
        if (cycleBits == 32) return bitField(clockTicks() >> 32, offset, width);
        [[fallthrough]];
      default: refuse("reading hardware register", std::to_string(id));
    }
  }

  void write(Wave& wave, uint32_t value) const {
    const auto merged = [&](uint64_t old, unsigned start) {
      const uint64_t mask = uint64_t{bitField(~0U, 0, width) << offset} << start;
      return (old & ~mask) | (uint64_t{value} << offset << start & mask);
    };
    if (id == kMode) {
      wave.mode = Mode(merged(wave.mode.bits(), 0));
    } else if ((id == kFlatScratchLow || id == kFlatScratchHigh) && !model().setsUpFlatScratch) {
      wave.flatScratch = merged(wave.flatScratch, id == kFlatScratchHigh ? 32 : 0);
    } else {
      refuse("writing hardware register", std::to_string(id));
    }
  }
};

Action bindGetRegister(Statement& statement) {
  const Operand to = statement.destination();
  return [to, field = HardwareField::of(statement)](Wave& wave) { wave.writeScalar(to, field.read(wave)); };
}

Action setField(HardwareField field, Operand value) {
  return [=](Wave& wave) { field.write(wave, wave.readScalar(value)); };
}

Action bindSetRegister(Statement& statement) {
  const HardwareField field = HardwareField::of(statement);
  return setField(field, statement.source());
}

template <unsigned kOffset>
Action bindSetMode(Statement& statement) {
  return setField({HardwareField::kMode, kOffset, Mode::kFieldBits}, statement.source());
}

Operand indexedByM0(const Wave& wave, Operand operand) {
  const uint64_t index = uint64_t{operand.index} + wave.sgpr[kM0];
  if (index + operand.words > (operand.isVector() ? kVectorRegisters : kGeneralScalarRegisters)) {
    throw Fault{"M0 indexes beyond the registers"};
  }
  operand.index = index;
  return operand;
}

template <bool kIndexedSource, bool kIndexedDestination>
Action bindIndexedMove(Statement& statement) {
  const Operand destination = statement.destination();
  const Operand source = statement.source(destination.words == 2 ? Type::U64 : Type::B32);
  return [=](Wave& wave) {
    if (destination.isVector() && wave.exec() == 0) return;
    const Operand from = kIndexedSource ? indexedByM0(wave, source) : source;
    const Operand to = kIndexedDestination ? indexedByM0(wave, destination) : destination;
    if (!to.isVector()) return wave.writeScalar(to, wave.readScalar(from));
    forEachLane(wave.exec(), [&](unsigned lane) { wave.vgpr[to.index][lane] = wave.readLane(from, lane); });
  };
}

}  // namespace

void addControl(Opcodes& table) {
  addBranches(table);
  addScheduling(table);
  table.add("s_trap", bindTrap);
  table.add("s_sendmsg", bindMessage);
  table.add("s_sendmsg_rtn_b32", bindMessageWithReply);
  table.add("s_sendmsg_rtn_b64", bindMessageWithReply);
  table.add("s_getreg_b32", bindGetRegister);
  table.add("s_setreg_b32", bindSetRegister);
  table.add("s_setreg_imm32_b32", bindSetRegister);
  table.add("s_round_mode", bindSetMode<Mode::kRoundingField>);
  table.add("s_denorm_mode", bindSetMode<Mode::kDenormalField>);
  for (const auto name : {"s_movrels_b32", "s_movrels_b64", "v_movrels_b32"})
    table.add(name, bindIndexedMove<true, false>);
  for (const auto name : {"s_movreld_b32", "s_movreld_b64", "v_movreld_b32"})
    table.add(name, bindIndexedMove<false, true>);
  table.add("v_movrelsd_b32", bindIndexedMove<true, true>);
}

}  // namespace rdna
