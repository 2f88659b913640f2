#include "virtual_gpu/rdna/isa/footprint.h"

namespace rdna {

std::string nameOfFirst(ScalarSet registers) {
  unsigned index = 0;
  while (index < kExecHigh && !(registers >> index & 1)) ++index;
  switch (index) {
    case kVcc: return "vcc_lo";
    case kVccHigh: return "vcc_hi";
    case kM0: return "m0";
    case kExec: return "exec_lo";
    case kExecHigh: return "exec_hi";
    default: return index < kTrap ? "s" + std::to_string(index) : "ttmp" + std::to_string(index - kTrap);
  }
}

void RegisterSet::add(const Operand& operand, Operand::Part part) {
  for (unsigned index = operand.index; index < operand.index + operand.words; ++index) {
    const auto set = [index](Bits& bits) { bits[index / 64] |= uint64_t{1} << index % 64; };
    if (operand.kind == Operand::Kind::Scalar && index <= kExecHigh) set(scalars_);
    if (operand.isVector() && part != Operand::Part::High) set(lows_);
    if (operand.isVector() && part != Operand::Part::Low) set(highs_);
  }
}

std::string RegisterSet::nameOfFirstSharedWith(const RegisterSet& other) const {
  if (const ScalarSet shared = scalars() & other.scalars()) return nameOfFirst(shared);
  const Bits shared = (lows_ & other.lows_) | (highs_ & other.highs_);
  unsigned index = 0;
  while (index + 1 < kVectorRegisters && !(shared[index / 64] >> index % 64 & 1)) ++index;
  return "v" + std::to_string(index);
}

}  // namespace rdna
