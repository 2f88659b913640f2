// On Intel's GPUs each of these takes the place of the portable helper with its name.
#include "devicelib/helper.h"

// LLVM's SPIR-V back end turns this call into OpBitReverse.
__attribute__((overloadable, const)) uint __spirv_BitReverse(uint a);

uint ferry_reverse_bits(uint x) { return __spirv_BitReverse(x); }

// IGC (as in ocloc 22.43) matches the portable form to dp4a, but not once it has folded a known byte of an operand.
uint ferry_dot4_uu(uint a, uint b, uint c) { return c + dot_4x8packed_uu_uint(a, b); }
uint ferry_dot4_us(uint a, uint b, uint c) { return c + dot_4x8packed_su_int(b, a); }
uint ferry_dot4_su(uint a, uint b, uint c) { return c + dot_4x8packed_su_int(a, b); }
uint ferry_dot4_ss(uint a, uint b, uint c) { return c + dot_4x8packed_ss_int(a, b); }

float ferry_ex2_approx_ftz_f32(float a) {
  float power = exp2(a);
  return a < FLT_MIN_EXP - 1 ? 0 : power;
}
