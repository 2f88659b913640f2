// Moves, conversions, comparisons and choices.
#include <cmath>

#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/isa/alu.h"

namespace xe {
namespace {

// A move that changes no type is raw: it leaves subnormals and NaNs alone, so IGC moves integers as floats too.
bool isRaw(const Statement& statement, size_t sources) {
  return !statement.saturate &&
         std::ranges::all_of(std::span(statement.operands).subspan(1, sources), [&](const Operand& source) {
           return source.type == statement.destination().type && !source.isModified();
         });
}

Action bindMove(Instruction& instruction) {
  prepareAlu(instruction, 1);
  if (!isRaw(instruction, 1)) return bindLanes<kNumbers, 1>(instruction, [](auto a) { return a; });
  return [&instruction](Thread& thread) {
    Bits bits;
    readBits(thread, instruction.source(0), instruction.lanes, bits);
    commit(thread, instruction, thread.executing(instruction), bits);
  };
}

// movi is a gather from one register. Its second source is for a form that IGC does not use.
Action bindIndexedMove(Instruction& instruction) {
  if (instruction.operands.size() == 3 && instruction.source(1).isNull()) instruction.operands.pop_back();
  return bindMove(instruction);
}

template <class Value>
uint32_t compareLanes(Condition condition, unsigned lanes, const Lanes<Value>& a, const Lanes<Value>& b) {
  uint32_t outcomes = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) outcomes |= uint32_t{holds(condition, a[lane], b[lane])} << lane;
  return outcomes;
}

Action bindCompare(Instruction& instruction) {
  prepareAlu(instruction, 2);
  return inDomain<kNumbers>(instruction, [&]<class Value>(Value) -> Action {
    return [&instruction](Thread& thread) {
      const Sources<Value, 2> sources(thread, instruction);
      const uint32_t outcomes = compareLanes(instruction.condition, instruction.lanes, sources[0], sources[1]);
      const uint32_t mask = thread.executing(instruction);
      thread.setFlags(instruction, mask, outcomes);
      if (instruction.destination().isNull()) return;
      Bits bits;
      for (unsigned lane = 0; lane < instruction.lanes; ++lane) bits[lane] = -uint64_t{bit(outcomes, lane)};
      writeBits(thread, instruction.destination(), mask, bits);
    };
  });
}

template <class T>
void blend(uint32_t takesFirst, unsigned lanes, Lanes<T>& first, const Lanes<T>& second) {
  for (unsigned lane = 0; lane < lanes; ++lane) first[lane] = bit(takesFirst, lane) ? first[lane] : second[lane];
}

// Writes the first source where `takesFirst` says, and the second elsewhere. No flag changes.
template <class Value>
void choose(Thread& thread, const Statement& statement, bool raw, uint32_t takesFirst, uint32_t mask) {
  Bits bits;
  if (raw) {
    Bits second;
    readBits(thread, statement.source(0), statement.lanes, bits);
    readBits(thread, statement.source(1), statement.lanes, second);
    blend(takesFirst, statement.lanes, bits, second);
  } else {
    Sources<Value, 2> sources(thread, statement);
    blend(takesFirst, statement.lanes, sources[0], sources[1]);
    pack(thread, statement, sources[0], bits);
  }
  writeBits(thread, statement.destination(), mask, bits);
  if (statement.writesAccumulator) writeBits(thread, accumulatorFor(statement.destination()), mask, bits);
}

// With (lt) it is IEEE's minNum and with (ge) its maxNum: a NaN loses, and -0 is less than +0.
template <class Value>
bool prefersFirst(Condition condition, Value a, Value b) {
  if constexpr (std::is_floating_point_v<Value>) {
    if (std::isnan(b)) return true;
    if (a == b) return std::signbit(a) == (condition == Condition::Less);
  }
  return holds(condition, a, b);
}

// Its predicate or its condition chooses the source, and disables no lane.
Action bindSelect(Instruction& instruction) {
  prepareAlu(instruction, 2);
  return inDomain<kNumbers>(instruction, [&]<class Value>(Value) -> Action {
    if (instruction.condition == Condition::None) {
      return [&instruction, raw = isRaw(instruction, 2)](Thread& thread) {
        choose<Value>(thread, instruction, raw, thread.predicated(instruction), thread.enabled(instruction));
      };
    }
    return [&instruction](Thread& thread) {
      const Sources<Value, 2> sources(thread, instruction);
      uint32_t takesFirst = 0;
      for (unsigned lane = 0; lane < instruction.lanes; ++lane)
        takesFirst |= uint32_t{prefersFirst(instruction.condition, sources[0][lane], sources[1][lane])} << lane;
      choose<Value>(thread, instruction, false, takesFirst, thread.enabled(instruction));
    };
  });
}

// Its condition compares the third source with 0.
Action bindConditionalSelect(Instruction& instruction) {
  prepareAlu(instruction, 3);
  return inDomain<kNumbers>(instruction, [&]<class Value>(Value) -> Action {
    return [&instruction, raw = isRaw(instruction, 2)](Thread& thread) {
      Lanes<Value> tested;
      read(thread, instruction.source(2), instruction.lanes, tested);
      const uint32_t takesFirst = compareLanes(instruction.condition, instruction.lanes, tested, {});
      choose<Value>(thread, instruction, raw, takesFirst, thread.executing(instruction));
    };
  });
}

}  // namespace

void addMoves(Opcodes& table) {
  table.add("mov", bindMove);
  table.add("movi", bindIndexedMove);
  table.add("cmp", bindCompare);
  table.add("sel", bindSelect);
  table.add("csel", bindConditionalSelect);
}

}  // namespace xe
