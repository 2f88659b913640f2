// One hardware thread of an EU, which runs a sub-group.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "virtual_gpu/xe/isa/group.h"
#include "virtual_gpu/xe/isa/instruction.h"

namespace xe {

// Channels that have branched, and wait for the thread to come to their address.
struct Parked {
  uint64_t address;
  uint32_t channels;
  bool leavesLoop = false;  // They wait for the `while` there to fall through.
};

// Of a call: the channels that made it, and those that stayed behind.
struct Caller {
  uint32_t channels;
  std::vector<Parked> parked;
};

// The result of a dpas that is held back until its chain ends.
struct PendingRow {
  uint32_t offset, bytes;
  std::array<uint32_t, 16> words;
};

class Thread {
 public:
  // `number` is the thread's among all that the GPU has.
  explicit Thread(uint32_t number);

  void start(Group& group, uint32_t channels);
  bool canRun() const { return !ended_ && group_->barrier.phase() >= awaitedPhase; }
  // Gives the host's floating-point unit this thread's rounding.
  void resume() const;
  void execute(const Instruction& instruction);
  void end();

  uint32_t number() const { return number_; }
  Group& group() const { return *group_; }

  std::byte* bytesAt(uint32_t offset) { return registers_.data() + offset; }
  const std::byte* bytesAt(uint32_t offset) const { return registers_.data() + offset; }

  template <class T = uint32_t>
  T get(uint32_t offset) const {
    T value;
    std::memcpy(&value, bytesAt(offset), sizeof value);
    return value;
  }

  template <class T>
  void set(uint32_t offset, std::type_identity_t<T> value) {
    std::memcpy(bytesAt(offset), &value, sizeof value);
  }

  // These masks have a bit for each of the instruction's lanes, from bit 0 whatever its first channel is.
  uint32_t enabled(const Statement& statement) const;     // By the execution mask.
  uint32_t predicated(const Statement& statement) const;  // By the flags.
  uint32_t executing(const Statement& statement) const { return enabled(statement) & predicated(statement); }
  void setFlags(const Statement& statement, uint32_t lanes, uint32_t values);

  uint64_t address = 0, next = 0;
  uint32_t active = 0;  // The execution mask.
  std::vector<Parked> parked;
  std::vector<Caller> callers;
  uint64_t signalledPhase = 0, awaitedPhase = 0;  // Of the barrier.
  std::vector<PendingRow> pendingRows;
  // What mme0 to mme7 and their registers hold together: floats with a wider exponent.
  std::array<std::array<long double, kMaxLanes>, 8> macroValues;

 private:
  void rejoin();

  uint32_t number_;
  Group* group_ = nullptr;
  bool ended_ = true;
  RegisterSet absentRegisters_;
  Scoreboard scoreboard_;
  alignas(kMaxRegisterBytes) std::array<std::byte, kRegisterSpaceBytes> registers_;
};

}  // namespace xe
