// What the checks for missing waits know about an instruction.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "virtual_gpu/rdna/isa/operand.h"

namespace rdna {

// A bit for each scalar register up to EXEC.
using ScalarSet = unsigned __int128;

std::string nameOfFirst(ScalarSet registers);

// The halves of a vector register count apart, since a 16-bit load writes only one.
class RegisterSet {
 public:
  void add(const Operand& operand, Operand::Part part);

  ScalarSet scalars() const { return ScalarSet{words_[1]} << 64 | words_[0]; }
  std::string nameOfFirstSharedWith(const RegisterSet& other) const;

  bool intersects(const RegisterSet& other) const {
    uint64_t shared = 0;
    for (size_t i = 0; i < words_.size(); ++i) shared |= words_[i] & other.words_[i];
    return shared != 0;
  }

  RegisterSet& operator|=(const RegisterSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

 private:
  static constexpr unsigned kFirstVectorBit = kWidth<ScalarSet>;

  std::array<uint64_t, (kFirstVectorBit + 2 * kVectorRegisters) / 64> words_{};
};

// The paths by which results come back some time after their instruction. All but the last keep their order.
enum Pipe : uint8_t { kVectorMemoryPipe, kLdsPipe, kMessagePipe, kScalarMemoryPipe, kPipes };

struct Footprint {
  enum class Unit : uint8_t { Other, ScalarAlu, VectorAlu, ScalarMemory };

  Unit unit = Unit::Other;
  uint8_t pipes = 0;  // A bit for each that the instruction goes down.
  bool hasResult = false;
  RegisterSet touched, read, written;

  void reads(const Operand& operand, Operand::Part part = Operand::Part::Whole) {
    read.add(operand, part);
    touched |= read;
  }

  void writes(const Operand& operand, Operand::Part part = Operand::Part::Whole) {
    written.add(operand, part);
    touched |= written;
    hasResult = true;
  }

  void uses(Pipe pipe) { pipes |= 1 << pipe; }
};

}  // namespace rdna
