// Conversions to and from floats of 4 and 6 bits and ue8m0, beside the host code of CUDA's headers.
// nvcc: -gencode arch=compute_120a,code=compute_120a --extended-lambda
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include "agree.h"

// Every bf16, which includes every tie, and a float just beside it.
BOTH float2 pairOf(unsigned i) { return {bitsAs<float>(i << 16), bitsAs<float>((i << 16) + (i % 2 ? 1 : -1))}; }

int main() {
  agree("narrowing", 1 << 16, [] BOTH(unsigned i) {
    uint64_t bits = __nv_cvt_float2_to_fp4x2(pairOf(i), __NV_E2M1, cudaRoundNearest);
    bits = bits << 16 | __nv_cvt_float2_to_fp6x2(pairOf(i), __NV_E2M3, cudaRoundNearest);
    return bits << 16 | __nv_cvt_float2_to_fp6x2(pairOf(i), __NV_E3M2, cudaRoundNearest);
  });
  agree("to exponents", 1 << 16, [] BOTH(unsigned i) {
    uint64_t bits = __nv_cvt_float2_to_e8m0x2(pairOf(i), __NV_SATFINITE, cudaRoundPosInf);
    bits = bits << 16 | __nv_cvt_float2_to_e8m0x2(pairOf(i), __NV_NOSAT, cudaRoundPosInf);
    bits = bits << 16 | __nv_cvt_float2_to_e8m0x2(pairOf(i), __NV_SATFINITE, cudaRoundZero);
    return bits << 16 |
           __nv_cvt_bfloat162raw_to_e8m0x2(bitsAs<__nv_bfloat162_raw>(i * 0x10003), __NV_NOSAT, cudaRoundZero);
  });
  agree("widening 4 bits and exponents", 256, [] BOTH(unsigned i) {
    const uint64_t bits = bitsAs<unsigned>(__nv_cvt_fp4x2_to_halfraw2(i, __NV_E2M1));
    return bits << 32 | bitsAs<unsigned>(__nv_cvt_e8m0x2_to_bf162raw(i << 8 | 255 - i));
  });
  agree("widening 6 bits", 256, [] BOTH(unsigned i) {
    const unsigned pair = (i * 0x0501) & 0x3f3f;
    const uint64_t bits = bitsAs<unsigned>(__nv_cvt_fp6x2_to_halfraw2(pair, __NV_E2M3));
    return bits << 32 | bitsAs<unsigned>(__nv_cvt_fp6x2_to_halfraw2(pair, __NV_E3M2));
  });
}
