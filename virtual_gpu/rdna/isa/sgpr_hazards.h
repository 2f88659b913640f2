// Finds a missing s_wait_alu on RDNA 4. Once the vector ALU has read either of a pair of scalar registers, a later
// write to that pair may not reach the next reader in time. The rules are those of LLVM's AMDGPUWaitSGPRHazards.
#pragma once

#include <cstdint>

#include "virtual_gpu/rdna/isa/footprint.h"

namespace rdna {

class SgprHazards {
 public:
  // Throws a Fault if the instruction may read an old value.
  void issue(const Footprint& instruction);
  // Takes the immediate of s_wait_alu.
  void await(uint16_t counts);

 private:
  ScalarSet exposed_ = 0;  // The pairs that the vector ALU has read.
  ScalarSet fromScalarAlu_ = 0, fromVectorAlu_ = 0;
};

}  // namespace rdna
