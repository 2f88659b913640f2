// On Intel's GPUs each of these takes the place of the portable helper with its name.
#include "devicelib/helper.h"

// llvm-spirv turns a call of one of these names into the SPIR-V instruction.
#define SPIRV_INSTRUCTION __attribute__((overloadable, const))
SPIRV_INSTRUCTION uint __spirv_BitReverse(uint a);
SPIRV_INSTRUCTION uint __spirv_UDotKHR_Ruint(uint a, uint b, int packing);
SPIRV_INSTRUCTION int __spirv_SDotKHR_Rint(int a, int b, int packing);
SPIRV_INSTRUCTION int __spirv_SUDotKHR_Rint(int a, uint b, int packing);
enum { kFourBytes = 0 };

uint ferry_reverse_bits(uint x) { return __spirv_BitReverse(x); }

// The compiler finds dp4a in the portable form only until something is known of an operand's bytes.
uint ferry_dot4_uu(uint a, uint b, uint c) { return c + __spirv_UDotKHR_Ruint(a, b, kFourBytes); }
uint ferry_dot4_us(uint a, uint b, uint c) { return c + __spirv_SUDotKHR_Rint(b, a, kFourBytes); }
uint ferry_dot4_su(uint a, uint b, uint c) { return c + __spirv_SUDotKHR_Rint(a, b, kFourBytes); }
uint ferry_dot4_ss(uint a, uint b, uint c) { return c + __spirv_SDotKHR_Rint(a, b, kFourBytes); }

float ferry_ex2_approx_ftz_f32(float a) {
  float power = exp2(a);
  return a < FLT_MIN_EXP - 1 ? 0 : power;
}
