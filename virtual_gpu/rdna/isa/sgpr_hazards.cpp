#include "virtual_gpu/rdna/isa/sgpr_hazards.h"

#include "virtual_gpu/rdna/fault.h"

namespace rdna {
namespace {

constexpr ScalarSet kVccPair = ScalarSet{3} << kVcc;
constexpr ScalarSet kAtRisk = (ScalarSet{1} << kM0) - 1;  // M0 and EXEC are interlocked.

ScalarSet wholePairs(ScalarSet registers) {
  constexpr ScalarSet kEven = ~ScalarSet{0} / 3;
  const ScalarSet even = (registers | registers >> 1) & kEven;
  return even | even << 1;
}

void requireWait(ScalarSet early, const char* counter) {
  if (early != 0) throw Fault{nameOfFirst(early) + " is read before s_wait_alu " + counter + "(0)"};
}

}  // namespace

void SgprHazards::issue(const Footprint& instruction) {
  using Unit = Footprint::Unit;
  const auto settle = [this](ScalarSet registers) {
    fromScalarAlu_ &= ~registers;
    fromVectorAlu_ &= ~registers;
  };
  if (instruction.unit == Unit::Other) return;
  if (instruction.unit == Unit::ScalarMemory) return settle(kAtRisk);

  const ScalarSet read = instruction.read.scalars() & kAtRisk;
  if (instruction.unit == Unit::ScalarAlu) {
    // The scalar ALU waits for the vector ALU's writes by itself. Where paths join, LLVM counts on that for VCC even
    // if the scalar ALU wrote it on one of them.
    if (read & ~kVccPair) fromVectorAlu_ &= kVccPair;
    if (read & kVccPair) settle(kVccPair);
  } else {
    exposed_ |= wholePairs(read);
  }
  if (read & (fromScalarAlu_ | fromVectorAlu_)) {
    requireWait(read & fromScalarAlu_, "sa_sdst");
    requireWait(read & fromVectorAlu_ & kVccPair, "va_vcc");
    requireWait(read & fromVectorAlu_, "va_sdst");
  }

  const ScalarSet written = instruction.written.scalars() & exposed_;
  if (written & kVccPair) settle(kVccPair);
  (instruction.unit == Unit::ScalarAlu ? fromScalarAlu_ : fromVectorAlu_) |= written;
}

void SgprHazards::await(uint16_t counts) {
  constexpr uint16_t kSaSdst = 1, kVaVcc = 1 << 1, kVaSdst = 7 << 9;
  if (!(counts & kSaSdst)) fromScalarAlu_ = 0;
  if (!(counts & kVaVcc)) fromVectorAlu_ &= ~kVccPair;
  if (!(counts & kVaSdst)) fromVectorAlu_ &= kVccPair;
}

}  // namespace rdna
