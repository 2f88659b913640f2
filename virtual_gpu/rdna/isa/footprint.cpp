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
  const auto set = [this](unsigned bit) { words_[bit / 64] |= uint64_t{1} << bit % 64; };
  for (unsigned index = operand.index; index < operand.index + operand.words; ++index) {
    if (operand.kind == Operand::Kind::Scalar && index <= kExecHigh) set(index);
    if (operand.isVector() && part != Operand::Part::High) set(kFirstVectorBit + 2 * index);
    if (operand.isVector() && part != Operand::Part::Low) set(kFirstVectorBit + 2 * index + 1);
  }
}

std::string RegisterSet::nameOfFirstSharedWith(const RegisterSet& other) const {
  if (const ScalarSet shared = scalars() & other.scalars()) return nameOfFirst(shared);
  size_t i = kFirstVectorBit / 64;
  while (i + 1 < words_.size() && (words_[i] & other.words_[i]) == 0) ++i;
  return "v" + std::to_string((i * 64 + std::countr_zero(words_[i] & other.words_[i]) - kFirstVectorBit) / 2);
}

}  // namespace rdna
