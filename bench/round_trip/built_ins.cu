// SPIR-V's built-ins for an NVIDIA GPU, under the names that the SPIR-V reader gives them. clang reads this as plain
// C++.
//
// Each is the cheapest PTX that is as accurate as OpenCL asks. Ferry's atomics are all relaxed, between fences.
using uint = unsigned;
using ulong = unsigned long;
using uint4 = uint __attribute__((ext_vector_type(4)));

enum Scope { kCrossDevice, kDevice, kWorkgroup, kSubgroup };

// Blocks are launched flat.
long __spirv_BuiltInLocalInvocationId(int axis) { return axis ? 0 : uint(__nvvm_read_ptx_sreg_tid_x()); }

long __spirv_BuiltInWorkgroupId(int axis) {
  return uint(axis == 0   ? __nvvm_read_ptx_sreg_ctaid_x()
              : axis == 1 ? __nvvm_read_ptx_sreg_ctaid_y()
                          : __nvvm_read_ptx_sreg_ctaid_z());
}

constexpr int kLastLane = 31;

// A sub-group's operation is among the lanes that reach it together.
static uint activeLanes() { return __nvvm_activemask(); }

int __spirv_GroupNonUniformShuffle(int, int value, uint lane) {
  return __nvvm_shfl_sync_idx_i32(activeLanes(), value, lane, kLastLane);
}

int __spirv_GroupNonUniformShuffleXor(int, int value, uint mask) {
  return __nvvm_shfl_sync_bfly_i32(activeLanes(), value, mask, kLastLane);
}

uint4 __spirv_GroupNonUniformBallot(int, bool vote) { return {__nvvm_vote_ballot_sync(activeLanes(), vote), 0, 0, 0}; }

void __spirv_ControlBarrier(int, int, int) { __syncthreads(); }

void __spirv_MemoryBarrier(int scope, int) {
  switch (scope) {
    case kCrossDevice: return __nvvm_membar_sys();
    case kDevice: return __nvvm_membar_gl();
    case kWorkgroup: return __nvvm_membar_cta();
    case kSubgroup: return __nvvm_bar_warp_sync(activeLanes());
  }
}

#define MODIFY(name, how, Space, T) \
  T __spirv_Atomic##name(Space T* at, int, int, T value) { return __atomic_##how(at, value, __ATOMIC_RELAXED); }

#define INTEGER_ATOMICS(Space, T)                                                                             \
  MODIFY(IAdd, fetch_add, Space, T)                                                                           \
  MODIFY(And, fetch_and, Space, T)                                                                            \
  MODIFY(Or, fetch_or, Space, T)                                                                              \
  MODIFY(Xor, fetch_xor, Space, T)                                                                            \
  MODIFY(SMin, fetch_min, Space, T)                                                                           \
  MODIFY(SMax, fetch_max, Space, T)                                                                           \
  MODIFY(UMin, fetch_min, Space, unsigned T)                                                                  \
  MODIFY(UMax, fetch_max, Space, unsigned T)                                                                  \
  MODIFY(Exchange, exchange_n, Space, T)                                                                      \
  T __spirv_AtomicLoad(Space T* at, int, int) { return __atomic_load_n(at, __ATOMIC_RELAXED); }               \
  void __spirv_AtomicStore(Space T* at, int, int, T value) { __atomic_store_n(at, value, __ATOMIC_RELAXED); } \
  T __spirv_AtomicCompareExchange(Space T* at, int, int, int, T value, T expected) {                          \
    __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);             \
    return expected;                                                                                          \
  }

#define ATOMICS(Space) INTEGER_ATOMICS(Space, int) INTEGER_ATOMICS(Space, long) MODIFY(FAddEXT, fetch_add, Space, float)

// SPIR and NVPTX number global and shared memory alike.
ATOMICS(__attribute__((address_space(1))))
ATOMICS(__attribute__((address_space(3))))

#define INTEGER_FUNCTIONS(T, Wide)                                                                                 \
  T __spirv_ocl_s_min(T a, T b) { return a < b ? a : b; }                                                          \
  T __spirv_ocl_s_max(T a, T b) { return a < b ? b : a; }                                                          \
  T __spirv_ocl_u_min(unsigned T a, unsigned T b) { return a < b ? a : b; }                                        \
  T __spirv_ocl_u_max(unsigned T a, unsigned T b) { return a < b ? b : a; }                                        \
  T __spirv_ocl_s_mul_hi(T a, T b) { return static_cast<Wide>(a) * b >> 8 * sizeof a; }                            \
  T __spirv_ocl_u_mul_hi(unsigned T a, unsigned T b) { return static_cast<unsigned Wide>(a) * b >> 8 * sizeof a; } \
  T __spirv_ocl_clz(T a) { return __builtin_clzg(static_cast<unsigned T>(a), int{8 * sizeof a}); }                 \
  T __spirv_BitCount(T a) { return __builtin_popcountg(static_cast<unsigned T>(a)); }                              \
  T __spirv_ocl_popcount(T a) { return __spirv_BitCount(a); }

INTEGER_FUNCTIONS(short, int)
INTEGER_FUNCTIONS(int, long)
INTEGER_FUNCTIONS(long, __int128)

// Of four bytes, each signed as its word is.
#define DOT(name, Result, A, B, types)                                 \
  Result __spirv_##name##Dot(A a, B b, B /* packing */) {              \
    Result sum;                                                        \
    asm("dp4a." types " %0, %1, %2, 0;" : "=r"(sum) : "r"(a), "r"(b)); \
    return sum;                                                        \
  }

DOT(S, int, int, int, "s32.s32")
DOT(U, uint, uint, uint, "u32.u32")
DOT(SU, int, int, uint, "s32.u32")

#define UNARY(name, T, how) \
  T __spirv_ocl_##name(T a) { return how(a); }

#define FLOAT_FUNCTIONS(T)                                                          \
  UNARY(fabs, T, __builtin_elementwise_abs)                                         \
  UNARY(sqrt, T, __builtin_elementwise_sqrt)                                        \
  UNARY(rint, T, __builtin_elementwise_rint)                                        \
  UNARY(trunc, T, __builtin_elementwise_trunc)                                      \
  UNARY(floor, T, __builtin_elementwise_floor)                                      \
  UNARY(ceil, T, __builtin_elementwise_ceil)                                        \
  T __spirv_ocl_fmin(T a, T b) { return __builtin_elementwise_min(a, b); }          \
  T __spirv_ocl_fmax(T a, T b) { return __builtin_elementwise_max(a, b); }          \
  T __spirv_ocl_copysign(T a, T b) { return __builtin_elementwise_copysign(a, b); } \
  T __spirv_ocl_fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }   \
  bool __spirv_IsNan(T a) { return __builtin_isnan(a); }

FLOAT_FUNCTIONS(__fp16)
FLOAT_FUNCTIONS(float)
FLOAT_FUNCTIONS(double)

UNARY(exp2, float, __nvvm_ex2_approx_f)
UNARY(rsqrt, float, __nvvm_rsqrt_approx_f)
UNARY(rsqrt, double, __nvvm_rsqrt_approx_d)
UNARY(native_exp2, float, __nvvm_ex2_approx_ftz_f)
UNARY(native_log2, float, __nvvm_lg2_approx_ftz_f)
UNARY(native_recip, float, __nvvm_rcp_approx_ftz_f)
UNARY(native_rsqrt, float, __nvvm_rsqrt_approx_ftz_f)
UNARY(native_sqrt, float, __nvvm_sqrt_approx_ftz_f)
