#include "frontend/ptx/special_registers.h"

#include "frontend/instructions/lowering.h"
#include "frontend/lowering/frame.h"
#include "frontend/lowering/kernel_lowering.h"

namespace ferry::frontend {
namespace {

// Blocks are launched flat, with x counting fastest.
ir::Value threadCoordinate(Lowering& in, unsigned axis) {
  ir::Value index = in.threadIndex();
  for (unsigned before = 0; before < axis; ++before) index = in.binary(ir::Op::UDiv, index, in.blockSize(before));
  return axis == 2 ? index : in.binary(ir::Op::URem, index, in.blockSize(axis));
}

ir::Value blockCoordinate(Lowering& in, unsigned axis) {
  ir::Value index = in.append({.op = ir::Op::BlockIndex, .type = ir::kI32, .immediate = axis});
  if (!in.frame().kernel().variant().splitGrid) return index;
  constexpr abi::Hidden kFirst[] = {abi::Hidden::FirstBlockX, abi::Hidden::FirstBlockY, abi::Hidden::FirstBlockZ};
  return in.add(index, in.resize(ir::kI32, in.hidden(kFirst[axis])));
}

// It is ordered like a volatile load, so a loop that waits on it lets the block's other threads run.
ir::Value readTimer(Lowering& in) {
  return in.append({.op = ir::Op::CallWithEffects,
                    .type = ir::kI64,
                    .access = {.order = ir::Order::Relaxed, .scope = ir::Scope::System},
                    .callee = "ferry_nanoseconds",
                    .operands = {in.hidden(abi::Hidden::Timer)}});
}

// The timer, scaled to the clock rate that the device reports. The timer is far coarser than a cycle, and programs
// divide by the difference of two readings, so each reading also exceeds the thread's last.
ir::Value readClock(Lowering& in) {
  constexpr unsigned kShift = abi::kClockRateFractionBits;
  ir::Value time = readTimer(in), rate = in.hidden(abi::Hidden::ClockRate);
  // (time * rate) >> kShift, in two parts since the product needs more than 64 bits.
  ir::Value high = in.mul(in.lshr(time, kShift), rate), low = in.mul(in.bitAnd(time, (1U << kShift) - 1), rate);
  ir::Value cycles = in.add(high, in.lshr(low, kShift));
  ir::Variable last = in.frame().kernel().lastClockReading();
  in.write(last, in.binary(ir::Op::UMax, cycles, in.add(in.read(last), 1)));
  return in.read(last);
}

}  // namespace

ir::Value Lowering::special(const ptx::Operand& operand) {
  using enum ptx::Special;
  constexpr abi::Hidden kGrid[] = {abi::Hidden::GridX, abi::Hidden::GridY, abi::Hidden::GridZ};
  unsigned axis = operand.axis;
  if (axis == 3) return i32(0);
  auto lanesFrom = [&](unsigned step) { return shl(i32(~0u << step), lane()); };
  switch (ptx::Special(operand.index)) {
    case Tid: return threadCoordinate(*this, axis);
    case NTid: return blockSize(axis);
    case CtaId: return blockCoordinate(*this, axis);
    case NCtaId: return hidden(kGrid[axis]);
    case LaneId: return lane();
    case WarpId: return binary(ir::Op::UDiv, threadIndex(), abi::kWarpSize);
    case NWarpId: return i32(abi::kMaxThreadsPerBlock / abi::kWarpSize);
    case ClusterShape:
    case One: return i32(1);
    case IsExplicitCluster: return i32(frame().kernel().syntax().hasExplicitCluster);
    case GridId: return hidden(abi::Hidden::GridId);
    case LaneMaskEq: return shl(i32(1), lane());
    case LaneMaskGe: return lanesFrom(0);
    case LaneMaskGt: return lanesFrom(1);
    case LaneMaskLt: return bitNot(lanesFrom(0));
    case LaneMaskLe: return bitNot(lanesFrom(1));
    case Clock: return readClock(*this);
    case ClockHigh: return lshr(readClock(*this), 32);
    case Timer: return readTimer(*this);
    case TimerHigh: return lshr(readTimer(*this), 32);
    case DynamicSharedSize: return hidden(abi::Hidden::DynamicSharedBytes);
    case TotalSharedSize: return add(hidden(abi::Hidden::DynamicSharedBytes), frame().kernel().staticSharedBytes());
    case WorkspaceHigh: return lshr(hidden(abi::Hidden::GridWorkspace), 32);
    case WorkspaceLow: return resize(ir::kI32, hidden(abi::Hidden::GridWorkspace));
    case Status: return hidden(abi::Hidden::Status);
    case Output: return hidden(abi::Hidden::Output);
    case Heap: return hidden(abi::Hidden::Heap);
    case Children: return hidden(abi::Hidden::Children);
    case PlaceInCluster:
    case SmId:
    case Zero: break;
  }
  return i32(0);
}

}  // namespace ferry::frontend
