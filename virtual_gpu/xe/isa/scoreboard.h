// The software scoreboard. The hardware does not wait for a general register: the compiler says in each instruction
// what to wait for. Here every instruction completes at once, and this reports one that would not have waited enough.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "virtual_gpu/xe/isa/statement.h"

namespace xe {

struct Instruction;

using RegisterSet = std::bitset<kMaxRegisters>;

// Some bytes of some general registers.
struct Footprint {
  struct Part {
    uint8_t number;
    uint64_t bytes;
  };

  // These ignore an operand that is no general register, or is found only at run time. They throw a Fault for one that
  // leaves its register file.
  void addLanes(const Operand& operand, unsigned lanes);
  void addBytes(const Operand& operand, uint32_t count);
  uint64_t bytesOf(size_t number) const;

  std::vector<Part> parts;
  RegisterSet registers;

 private:
  void add(uint32_t offset, uint32_t count);
};

// Those that complete out of order. Each takes its own instructions' sources in the order that they were issued.
enum class Unit : uint8_t { None, Math, Systolic, Global, Shared, Gateway, DataPort };

struct Usage {
  Footprint read, written;
  // It has one or the other, unless it only waits. A unit's instructions hold tokens.
  std::optional<Pipe> pipe;
  Unit unit = Unit::None;
};

class Scoreboard {
 public:
  void reset();
  // IGC counts on a jump to take longer than the in-order pipes do.
  void drainPipes() { retired_ = issued_; }
  // `active` is the execution mask: the arms of a branch may share a register without a wait. Throws a Fault that names
  // the register and its last user.
  void issue(const Instruction& instruction, uint32_t active);

 private:
  static constexpr unsigned kTokens = 32, kPipes = 4, kUnits = static_cast<unsigned>(Unit::DataPort) + 1;

  struct InFlight {
    RegisterSet read, written;
    uint32_t channels = 0;
    const Instruction* holder = nullptr;
    uint64_t turn = 0;
  };

  // The last to a register, by an in-order pipe.
  struct Write {
    uint64_t bytes = 0, turn = 0;
    uint32_t channels = 0;
    const Instruction* writer = nullptr;
  };

  void awaitTokens(uint32_t sourcesRead, uint32_t resultsWritten);
  void awaitDistance(const Instruction& instruction);
  void checkTokens(const Instruction& instruction, uint32_t channels) const;
  void checkDistances(const Instruction& instruction, uint32_t channels) const;

  std::array<InFlight, kTokens> tokens_;
  uint32_t busy_ = 0;
  uint64_t tokensTaken_ = 0;
  RegisterSet beingRead_, beingWritten_;  // By all of those.
  InFlight chain_;                        // Of dpas instructions, whose last holds the token for all.

  std::array<Write, kMaxRegisters> writes_;
  std::array<uint64_t, kPipes> issued_{}, retired_{};
};

}  // namespace xe
