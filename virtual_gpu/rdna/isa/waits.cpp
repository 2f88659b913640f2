// Waits, barriers and cache control.
#include "virtual_gpu/rdna/isa/waits.h"

#include <atomic>

#include "virtual_gpu/rdna/fault.h"
#include "virtual_gpu/rdna/isa/addressing.h"

namespace rdna {
namespace {

constexpr unsigned kNoWait = Scoreboard::kMostInFlight;

// The host may let a load pass an earlier store, which a wait for stores and an invalidation forbid.
void orderHostAccesses() { std::atomic_thread_fence(std::memory_order_seq_cst); }

// For an instruction whose only operand is its immediate, perhaps after a register that is added to it.
void addWait(Opcodes& table, std::string_view name, Action (*bind)(unsigned immediate)) {
  table.add(name, [bind](Statement& statement) {
    if (statement.operandsLeft() == 2 && statement.source().kind != Operand::Kind::Constant) {
      refuse("a register in", statement.mnemonic());
    }
    statement.ignoreRest();
    return bind(statement.immediate());
  });
}

template <Pipe... kCounted>
Action waitForPipes(unsigned count) {
  return [count](Wave& wave) { (wave.scoreboard.await(kCounted, count), ...); };
}

// Stores complete at once.
Action waitForStores(unsigned) {
  return [](Wave&) { orderHostAccesses(); };
}

void addCounters(Opcodes& t) {
  addWait(t, "s_waitcnt", [](unsigned counts) { return waitForCounts(counts >> 10, bitField(counts, 4, 6)); });
  addWait(t, "s_waitcnt_vmcnt", [](unsigned count) { return waitForCounts(count, kNoWait); });
  addWait(t, "s_waitcnt_lgkmcnt", [](unsigned count) { return waitForCounts(kNoWait, count); });
  addWait(t, "s_waitcnt_vscnt", waitForStores);
  addWithoutOperands(t, {"s_wait_idle"}, [](Wave& wave) {
    wave.scoreboard.reset();
    wave.sgprHazards.await(0);
    orderHostAccesses();
  });

  // RDNA 4 splits the counters.
  addWait(t, "s_wait_loadcnt", waitForPipes<kVectorMemoryPipe>);
  addWait(t, "s_wait_dscnt", waitForPipes<kLdsPipe>);
  addWait(t, "s_wait_kmcnt", waitForPipes<kMessagePipe, kScalarMemoryPipe>);
  addWait(t, "s_wait_storecnt", waitForStores);
  addWait(t, "s_wait_loadcnt_dscnt", [](unsigned counts) -> Action {
    return [counts](Wave& wave) {
      wave.scoreboard.await(kVectorMemoryPipe, bitField(counts, 8, 6));
      wave.scoreboard.await(kLdsPipe, bitField(counts, 0, 6));
    };
  });
  addWait(t, "s_wait_storecnt_dscnt", [](unsigned counts) -> Action {
    return [counts](Wave& wave) {
      orderHostAccesses();
      wave.scoreboard.await(kLdsPipe, bitField(counts, 0, 6));
    };
  });
  addWait(t, "s_wait_alu",
          [](unsigned counts) -> Action { return [counts](Wave& wave) { wave.sgprHazards.await(counts); }; });

  // These count exports and images, which are refused, and hazards that are not checked.
  addWithoutOperands(t, {"s_waitcnt_expcnt", "s_wait_expcnt", "s_wait_samplecnt", "s_wait_bvhcnt", "s_waitcnt_depctr"},
                     [](Wave&) {});
}

void signalBarrier(Wave& wave) { ++wave.barriersSignalled; }

void awaitBarrier(Wave& wave) {
  if (++wave.barriersAwaited > wave.barriersSignalled) throw Fault{"the wave waits at a barrier before it signals it"};
  wave.state = Wave::State::AtBarrier;
}

template <void kHalf(Wave&)>
Action bindHalfOfBarrier(Statement& statement) {
  constexpr uint16_t kGroupBarrier = 0xffff;
  const Operand barrier = statement.source();
  if (barrier.kind != Operand::Kind::Constant || static_cast<uint16_t>(barrier.bits) != kGroupBarrier) {
    refuse("named barriers in", statement.mnemonic());
  }
  return kHalf;
}

void invalidateL0(Wave& wave) {
  orderHostAccesses();
  if (wave.caches) wave.caches->invalidateL0(wave.computeUnit);
}

void invalidateGl1(Wave& wave) {
  orderHostAccesses();
  if (wave.caches) wave.caches->invalidateGl1();
}

// It invalidates the caches that a load of the same scope misses, and counts as a load.
Action bindInvalidate(Statement& statement) {
  statement.footprint().uses(kVectorMemoryPipe);
  if (CachePolicy::of(statement).misses.l0) return invalidateL0;
  return [](Wave&) {};
}

// No cache here holds a write back.
Action bindWriteBack(Statement& statement) {
  CachePolicy::of(statement);
  return waitForStores(0);
}

}  // namespace

Action waitForCounts(unsigned vmcnt, unsigned lgkmcnt) {
  return [=](Wave& wave) {
    wave.scoreboard.await(kVectorMemoryPipe, vmcnt);
    for (const Pipe pipe : {kLdsPipe, kMessagePipe, kScalarMemoryPipe}) wave.scoreboard.await(pipe, lgkmcnt);
  };
}

void addWaits(Opcodes& table) {
  addCounters(table);
  addWithoutOperands(table, {"s_barrier"}, [](Wave& wave) {
    signalBarrier(wave);
    awaitBarrier(wave);
  });
  table.add("s_barrier_signal", bindHalfOfBarrier<signalBarrier>);
  table.add("s_barrier_wait", bindHalfOfBarrier<awaitBarrier>);
  addWithoutOperands(table, {"buffer_gl0_inv"}, invalidateL0);
  addWithoutOperands(table, {"buffer_gl1_inv", "s_gl1_inv"}, invalidateGl1);
  table.add("global_inv", bindInvalidate);
  table.add("global_wb", bindWriteBack);
}

}  // namespace rdna
