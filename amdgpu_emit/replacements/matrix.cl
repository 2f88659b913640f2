// The products that spirv_emit/matrix_units.cpp imports, on WMMA. Their names give PTX's A first, which is the unit's
// B.
#include "amdgpu_emit/replacements/replacement.h"

#define ON(gpu) NEEDS(#gpu "-insts,wavefrontsize32")

// The products that stay portable are best unrolled.
uint ferry_mma_words_in_line(__attribute__((unused)) uint lane) { return 4; }

#define FLOATS(name, gpu, Words, Operand, unit)                           \
  ON(gpu) float8 ferry_wmma_##name##__##gpu(float8 c, Words b, Words a) { \
    return unit(as_##Operand(b), as_##Operand(a), c);                     \
  }

#define INTEGERS(name, aIsSigned, bIsSigned, gpu, Words, unit)        \
  ON(gpu) int8 ferry_wmma_##name##__##gpu(int8 c, Words b, Words a) { \
    return unit(bIsSigned, b, aIsSigned, a, c, false);                \
  }

#define ALL_SIGNS(...)                    \
  INTEGERS(uu, false, false, __VA_ARGS__) \
  INTEGERS(us, false, true, __VA_ARGS__)  \
  INTEGERS(su, true, false, __VA_ARGS__)  \
  INTEGERS(ss, true, true, __VA_ARGS__)

// RDNA4 has RDNA3's feature too, but not its WMMA, so it comes first.
FLOATS(f16, gfx12, uint4, half8, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
FLOATS(bf16, gfx12, uint4, short8, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12)
ALL_SIGNS(gfx12, int2, __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12)

FLOATS(f16, gfx11, uint8, half16, __builtin_amdgcn_wmma_f32_16x16x16_f16_w32)
FLOATS(bf16, gfx11, uint8, short16, __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32)
ALL_SIGNS(gfx11, int4, __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32)
