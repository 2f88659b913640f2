// What the checks for missing waits know about an instruction.
#pragma once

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

  ScalarSet scalars() const { return ScalarSet{scalars_[1]} << 64 | scalars_[0]; }
  std::string nameOfFirstSharedWith(const RegisterSet& other) const;

  bool intersects(const RegisterSet& other) const {
    return __builtin_reduce_or((scalars_ & other.scalars_) | (lows_ & other.lows_) | (highs_ & other.highs_)) != 0;
  }

  RegisterSet& operator|=(const RegisterSet& other) {
    scalars_ |= other.scalars_;
    lows_ |= other.lows_;
    highs_ |= other.highs_;
    return *this;
  }

 private:
  // One of the host's vector registers, since every instruction pays for an intersection.
  using Bits = uint64_t __attribute__((vector_size(kVectorRegisters / 8)));

  Bits scalars_{}, lows_{}, highs_{};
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
