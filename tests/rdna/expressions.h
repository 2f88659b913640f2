// Expressions that clang compiles both for the host and for the GPU. LLVM's lowering knows the ISA independently of the
// simulator, so equal results check the instructions that it chooses. Each row is X(name, type of a, b and c, value).
#pragma once

#include <stdint.h>

using Half = _Float16;
using Half2 = Half __attribute__((ext_vector_type(2)));
using Short2 = int16_t __attribute__((ext_vector_type(2)));
using UShort2 = uint16_t __attribute__((ext_vector_type(2)));

// clang-format off
#define RDNA_EXPRESSIONS(X) \
  X(divideF16, Half, Half(a / b)) \
  X(divideF32, float, a / b) \
  X(divideF64, double, a / b) \
  X(rootF32, float, __builtin_sqrtf(a)) \
  X(rootF64, double, __builtin_sqrt(a)) \
  X(fmaF32, float, __builtin_fmaf(-a, __builtin_fabsf(b), c)) \
  X(fmaF64, double, __builtin_fma(a, -b, __builtin_fabs(c))) \
  X(literalF64, double, a * 1234.5) \
  X(productF16, Half, Half(a * b)) \
  X(mixedFma, Half2, __builtin_fmaf(a.y, -b.x, c.y)) \
  X(packedSum, Half2, (a.yx - b).x) \
  X(packedProduct, Half2, __builtin_bit_cast(uint32_t, a * Half2(Half(2)) == b.yx ? Short2(1) : Short2(2))) \
  X(narrowF32, float, Half(a)) \
  X(narrowF64, double, float(a)) \
  X(halfOfF64, double, Half(float(a))) \
  X(scaleF32, float, __builtin_ldexpf(a, int16_t(__builtin_bit_cast(int32_t, b)) / 100)) \
  X(scaleF64, double, __builtin_ldexp(a, int16_t(__builtin_bit_cast(int64_t, b)) / 10)) \
  X(roundF32, float, __builtin_rintf(a) - __builtin_floorf(b)) \
  X(roundF64, double, __builtin_ceil(a) - __builtin_trunc(b)) \
  X(classify, float, __builtin_isnormal(a) + 2 * __builtin_isinf(b) + 4 * __builtin_isfinite(c)) \
  X(compare, double, (a < b) + 2 * !(a >= c) + 4 * (b != c) + 8 * __builtin_islessgreater(a, c)) \
  X(floatOfU64, uint64_t, float(a)) \
  X(doubleOfI64, int64_t, double(a)) \
  X(i64OfDouble, double, a > -9e18 && a < 9e18 ? int64_t(a) : 0) \
  X(u32OfFloat, float, a >= 0 && a < 4e9f ? uint32_t(a) : 0) \
  X(divideU32, uint32_t, b ? a / b + a % b : 0) \
  X(divideI16, int16_t, int16_t(b ? a / b : 0)) \
  X(divideU64, uint64_t, b ? a / b ^ c % b : 0) \
  X(divideI64, int64_t, b > 0 || b < -1 ? a / b : 0) \
  X(productHigh, int64_t, int64_t(__int128(a) * b >> 64)) \
  X(product24, int32_t, (a >> 8) * int64_t(b >> 8)) \
  X(madWide, int32_t, int64_t(a) * b + c) \
  X(shift64, uint64_t, a << b % 64 ^ uint64_t(int64_t(c) >> b % 64)) \
  X(rotate, uint32_t, __builtin_rotateleft32(a, b) ^ __builtin_bswap32(c)) \
  X(countBits, uint64_t, (a ? __builtin_clzll(a) : 64) + (b ? __builtin_ctzll(b) << 8 : 0) + (__builtin_popcountll(c) << 16)) \
  X(field, int32_t, int32_t(uint32_t(a) << 7) >> 20 ^ ((b & c) | (~b & a))) \
  X(saturateI32, int32_t, __builtin_elementwise_add_sat(a, b)) \
  X(saturateU32, uint32_t, __builtin_elementwise_sub_sat(a, b)) \
  X(saturatePacked, Short2, __builtin_bit_cast(uint32_t, __builtin_elementwise_sub_sat(a.yx, b))) \
  X(packedIntegers, UShort2, __builtin_bit_cast(uint32_t, __builtin_elementwise_max(a * b + c, a >> 3))) \
  X(extremesF32, float, __builtin_elementwise_minimum(__builtin_elementwise_maximumnum(a, b), c) + 0.0f) \
  X(bytes, uint32_t, ((a >> 8 & 0xff) * (b >> 16) & 0xffff) | (int8_t(c >> 16) + a) << 16) \
  X(median, int32_t, __builtin_elementwise_min(__builtin_elementwise_max(a, -1000), 77777)) \
  X(extremes, uint32_t, __builtin_elementwise_max(__builtin_elementwise_min(a, b), c))
// clang-format on

// How the probe `reread` reads a word that another thread has changed.
enum class Reread : uint8_t {
  Plainly,
  AfterGroupFence,
  AfterDeviceFence,
  AtGroupScope,
  AtDeviceScope,
  AfterOwnStore,
  AfterOwnAtomic,
  UntilItChanges
};

// Values travel in the low bits of 64.
template <class T>
constexpr T fromWord(uint64_t word) {
  T value;
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

// All NaNs become one.
template <class T>
constexpr uint64_t toWord(T value) {
  uint64_t word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  return __builtin_isnan(double(value)) ? ~uint64_t{0} : word;
}
