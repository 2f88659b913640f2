// OpenCL's built-in functions, as far as the floating-point helpers use them, from the host's C library.
#include "devicelib/helper.h"

#define BUILT_IN __attribute__((overloadable))
#define FROM_LIBM(name, builtIn) \
  BUILT_IN float name(float a) { return __builtin_##builtIn(a); }
#define FOR_INTEGERS(T)                              \
  BUILT_IN T min(T a, T b) { return a < b ? a : b; } \
  BUILT_IN T max(T a, T b) { return a > b ? a : b; }
#define FOR_FLOATS(T)                                           \
  BUILT_IN T fmin(T a, T b) { return a < b || b != b ? a : b; } \
  BUILT_IN T fmax(T a, T b) { return a > b || b != b ? a : b; }

FROM_LIBM(ceil, ceilf)
FROM_LIBM(fabs, fabsf)
FROM_LIBM(floor, floorf)
FROM_LIBM(native_sqrt, sqrtf)
FROM_LIBM(rint, rintf)
FROM_LIBM(sqrt, sqrtf)
FOR_INTEGERS(int)
FOR_INTEGERS(ulong)
FOR_FLOATS(half)
FOR_FLOATS(float)

BUILT_IN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILT_IN float copysign(float a, float b) { return __builtin_copysignf(a, b); }
BUILT_IN float native_recip(float a) { return as_float(as_uint(1 / a) & ~0xfffu); }  // As coarse as a CPU's.
BUILT_IN float rsqrt(float a) { return 1 / __builtin_sqrt(a); }
BUILT_IN double rsqrt(double a) { return 1 / __builtin_sqrt(a); }
BUILT_IN ulong clz(ulong a) { return a ? __builtin_clzl(a) : 64; }
BUILT_IN ulong mul_hi(ulong a, ulong b) { return (unsigned __int128)a * b >> 64; }
