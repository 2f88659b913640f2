// sm_90's own bf16 instructions, beside the host code of cuda_bf16.h.
// nvcc: -gencode arch=compute_90,code=compute_90 --extended-lambda
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "agree.h"

using Bfloat = __nv_bfloat16;

BOTH Bfloat number(uint64_t bits) { return __ushort_as_bfloat16(bits); }
// Any NaN stands for any other.
BOTH uint64_t bitsOf(Bfloat a) { return __hisnan(a) ? 0x7fff : __bfloat16_as_ushort(a); }
BOTH uint64_t bitsOf(Bfloat a, Bfloat b, Bfloat c, Bfloat d) {
  return bitsOf(a) | bitsOf(b) << 16 | bitsOf(c) << 32 | bitsOf(d) << 48;
}
// Often near enough for a sum to cancel or to tie.
BOTH Bfloat partnerOf(unsigned i) { return number(i % 2 ? scramble(i) : i ^ scramble(i) & 0x87ff); }
BOTH long long integerOf(unsigned i) { return static_cast<long long>(scramble(i)) >> i % 64 << i / 64 % 8; }

int main() {
  constexpr unsigned kAll = 1 << 16;
  agree("arithmetic", kAll, [] BOTH(unsigned i) {
    const Bfloat a = number(i), b = partnerOf(i);
    const __nv_bfloat162 pair = __hmul2_rn({a, b}, {b, b});
    return bitsOf(__hadd_rn(a, b), __hsub_rn(a, b), pair.x, pair.y);
  });
  agree("comparisons", kAll, [] BOTH(unsigned i) -> uint64_t {
    const Bfloat a = number(i), b = partnerOf(i);
    const uint64_t flags = __hlt(a, b) | __heq(a, b) << 1 | __hgeu(a, b) << 2 | __hne(a, b) << 3;
    return flags | bitsOf(__hle2({a, b}, {b, a}).y) << 16 | uint64_t{__hgt2_mask({a, b}, {b, a})} << 32;
  });
  agree("to integers", kAll, [] BOTH(unsigned i) -> uint64_t {
    const Bfloat a = number(i);
    return __bfloat162ll_rz(a) + 3ULL * __bfloat162int_rz(a) + 5ULL * __bfloat162ushort_rz(a);
  });
  agree("from integers", 4096, [] BOTH(unsigned i) {
    const long long n = integerOf(i);
    return bitsOf(__ll2bfloat16_rn(n), __ull2bfloat16_rn(n), __int2bfloat16_rn(n), __short2bfloat16_rn(n));
  });
  agree("from other floats", kAll, [] BOTH(unsigned i) {
    const double nearTie = static_cast<double>(bitsAs<float>(i << 16 | 0x8000)) * (1 + (i % 3 - 1.0) * 0x1p-40);
    const float single = bitsAs<float>(scramble(i));
    return bitsOf(__double2bfloat16(nearTie), Bfloat(__ushort_as_half(i)), __float2bfloat16_rd(single),
                  __float2bfloat16_ru(single));
  });
  agree("pairs of integers", 4096, [] BOTH(unsigned i) -> uint64_t {
    const unsigned a = scramble(i), b = scramble(i) >> 32, c = scramble(~i);
    const uint64_t low = __viaddmax_s16x2_relu(a, b, c) ^ __vimin3_u16x2(a, b, c);
    return low << 32 | __vimin_s32_relu(a, b) ^ __viaddmin_u16x2(a, b, c);
  });
}
