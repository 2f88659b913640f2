// Instructions in which each lane computes alone.
#pragma once

#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/operands.h"

namespace xe {

// Checks the count of operands, and notes the registers and the pipe that an ALU instruction uses.
void prepareAlu(Instruction& instruction, size_t sources);

// What an instruction computes in. An f16 is computed as a double, in which it is rounded only once.
enum class Domain : uint8_t { Narrow, Wide, Float, Double };

Domain domainOf(const Statement& statement);

enum Kinds : uint8_t { kIntegers = 1, kFloats = 2, kNumbers = kIntegers | kFloats };

// Calls `bind` with a value of the type that the instruction computes in.
template <Kinds kKinds>
Action inDomain(const Statement& statement, auto bind) {
  const Domain domain = domainOf(statement);
  if constexpr (kKinds & kIntegers) {
    if (domain == Domain::Narrow) return bind(int64_t{});
    if (domain == Domain::Wide) return bind(Wide{});
  }
  if constexpr (kKinds & kFloats) {
    if (domain == Domain::Float) return bind(float{});
    if (domain == Domain::Double) return bind(double{});
  }
  refuse("this opcode on", kKinds == kIntegers ? "floats" : "integers");
}

template <class Value, size_t kCount>
struct Sources : std::array<Lanes<Value>, kCount> {
  Sources(const Thread& thread, const Statement& statement) {
    for (size_t index = 0; index < kCount; ++index)
      read(thread, statement.source(index), statement.lanes, (*this)[index]);
  }
};

// `compute` takes a lane's sources, and gives its result.
template <Kinds kKinds, size_t kCount>
Action bindLanes(Instruction& instruction, auto compute) {
  prepareAlu(instruction, kCount);
  return inDomain<kKinds>(instruction, [&]<class Value>(Value) -> Action {
    return [&instruction, compute](Thread& thread) {
      const Sources<Value, kCount> sources(thread, instruction);
      Lanes<Value> results;
      [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        for (size_t lane = 0, lanes = instruction.lanes; lane < lanes; ++lane)
          results[lane] = static_cast<Value>(compute(sources[kIndex][lane]...));
      }(std::make_index_sequence<kCount>());
      Bits bits;
      pack(thread, instruction, results, bits);
      commit(thread, instruction, thread.executing(instruction), bits);
    };
  });
}

template <Kinds kKinds, size_t kCount>
Opcodes::Binder lanewise(auto compute) {
  return [compute](Instruction& instruction) { return bindLanes<kKinds, kCount>(instruction, compute); };
}

}  // namespace xe
