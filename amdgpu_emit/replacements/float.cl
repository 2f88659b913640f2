#include "amdgpu_emit/replacements/replacement.h"

// v_min and v_max put -0 below +0, and obey the flush mode, which the front end counts on.
float ferry_min_f32(float a, float b) { return __builtin_fminf(a, b); }
float ferry_max_f32(float a, float b) { return __builtin_fmaxf(a, b); }
half ferry_min_f16(half a, half b) { return __builtin_fminf16(a, b); }
half ferry_max_f16(half a, half b) { return __builtin_fmaxf16(a, b); }

// v_cvt saturates and turns NaN into 0, as PTX asks, but LLVM's fptosi gives poison for those operands. Empty inline
// assembly hides the operand from the optimiser. The conversion itself cannot be inline assembly: LLVM 22's hazard
// recogniser would not add the wait that RDNA 3 needs after a transcendental instruction.
LOCAL float hidden(float a) {
  __asm("" : "+v"(a));
  return a;
}

int ferry_cvt_s32_f32(float a) { return (int)hidden(a); }
uint ferry_cvt_u32_f32(float a) { return (uint)hidden(a); }
