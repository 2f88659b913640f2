// Kernels for the simulator's tests. Most are a function of three words for each thread.
#include "expressions.h"
#include "portable.h"

#define PROBE(name)                                                \
  AMD_FN uint64_t name##Value(uint64_t a, uint64_t b, uint64_t c); \
  KERNEL(1024) name(const uint64_t* in, uint64_t* out) {           \
    const int i = global_thread();                                 \
    out[i] = name##Value(in[3 * i], in[3 * i + 1], in[3 * i + 2]); \
  }                                                                \
  AMD_FN uint64_t name##Value(uint64_t a, uint64_t b, uint64_t c)

#define EXPRESSION(name, T, value)                                                                      \
  PROBE(name) {                                                                                         \
    return [](T a, T b, T c) { return toWord(value); }(fromWord<T>(a), fromWord<T>(b), fromWord<T>(c)); \
  }
RDNA_EXPRESSIONS(EXPRESSION)

// %0 is the result, and starts as c; %1 and %2 are a and b.
#define ASSEMBLY(name, T, text)                                                      \
  PROBE(name) {                                                                      \
    T result = c;                                                                    \
    asm volatile(text : "+&v"(result) : "v"(T(a)), "v"(T(b)) : "vcc", "s40", "s41"); \
    return result;                                                                   \
  }

// The low 8 bits of MODE come from c.
#define IN_MODE(name, T, text)                                                                           \
  PROBE(name) {                                                                                          \
    T result = 0;                                                                                        \
    asm volatile("s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), %3\n" text "\ns_round_mode 0\ns_denorm_mode 15" \
                 : "+&v"(result)                                                                         \
                 : "v"(T(a)), "v"(T(b)), "s"(__builtin_amdgcn_readfirstlane(int(c))));                   \
    return result;                                                                                       \
  }

IN_MODE(sumF16, uint32_t, "v_add_f16 %0.l, %1.l, %2.l")
IN_MODE(sumF32, uint32_t, "v_add_f32 %0, %1, %2")
IN_MODE(sumF64, uint64_t, "v_add_f64 %0, %1, %2")
IN_MODE(productF32, uint32_t, "v_mul_f32 %0, %1, %2")
IN_MODE(floatOfU32, uint32_t, "v_cvt_f32_u32 %0, %1")
IN_MODE(halfOfFloat, uint32_t, "v_cvt_f16_f32 %0.l, %1")

ASSEMBLY(minimum, uint32_t, "v_min_f32 %0, %1, %2")
ASSEMBLY(clampedSum, uint32_t, "v_add_f32 %0, %1, %2 clamp")
ASSEMBLY(halfKeepsHigh, uint32_t, "v_add_f16 %0.l, %1.l, 1.0")
ASSEMBLY(highHalves, uint32_t, "v_add_f16 %0.h, %1.h, %2.l")
ASSEMBLY(accumulatesHigh, uint32_t, "v_fmac_f16 %0.h, %1.l, %2.h")
ASSEMBLY(choosesHalf, uint32_t, "s_mov_b32 s40, -1\nv_cndmask_b16 %0.h, %1.l, %2.h, s40")
ASSEMBLY(swapsHalves, uint32_t, "v_swap_b16 %0.l, %0.h")
ASSEMBLY(selectsHalves, uint32_t, "v_mad_u16 %0.h, %1.h, %2.l, 1")
ASSEMBLY(packedConstant, uint32_t, "v_pk_add_f16 %0, %1, 1.0")
ASSEMBLY(permuteBytes, uint32_t, "v_perm_b32 %0, %1, %2, %0")
ASSEMBLY(dotSigned, uint32_t, "v_dot4_i32_iu8 %0, %1, %2, %0 neg_lo:[1,0,0] clamp")
ASSEMBLY(dotHalves, uint32_t, "v_dot2acc_f32_f16 %0, %1, %2")
ASSEMBLY(reciprocal, uint32_t, "v_rcp_f32 %0, %1")
ASSEMBLY(toInteger, uint32_t, "v_cvt_i32_f32 %0, %1")
ASSEMBLY(signedLiteral, uint64_t, "v_ashrrev_i64 %0, 4, 0x80000000")
ASSEMBLY(shiftRow, uint32_t, "v_mov_b32_dpp %0, %1 row_shr:1 row_mask:0xf bank_mask:0x7")
ASSEMBLY(shiftRowInZeros, uint32_t, "v_add_nc_u32_dpp %0, %1, %2 row_shl:2 row_mask:0xf bank_mask:0xf bound_ctrl:1")
ASSEMBLY(reverseEights, uint32_t, "v_mov_b32_dpp %0, %1 dpp8:[7,6,5,4,3,2,1,0]")
ASSEMBLY(crossRows, uint32_t,
         "s_mov_b32 s40, 0x76543210\ns_mov_b32 s41, 0xfedcba98\nv_permlanex16_b32 %0, %1, s40, s41")
ASSEMBLY(swizzle, uint32_t, "ds_swizzle_b32 %0, %1 offset:swizzle(SWAP,4)\ns_waitcnt lgkmcnt(0)")
ASSEMBLY(unknownOpcode, uint32_t, "v_cubeid_f32 %0, %1, %2, %0")
ASSEMBLY(unknownModifier, uint32_t, "v_add_f32 %0, %1, %2 mul:2")
ASSEMBLY(invalidWord, uint32_t, ".long 0xbfff0000")
ASSEMBLY(trap, uint32_t, "s_trap 2")
ASSEMBLY(readLds, uint32_t, "ds_load_b32 %0, %1")
ASSEMBLY(readScratch, uint32_t, "scratch_load_b32 %0, %1, off")

PROBE(dualSwap) {
  uint32_t x, y;
  asm volatile("v_dual_mov_b32 v20, v21 :: v_dual_mov_b32 v21, v20"
               : "={v20}"(x), "={v21}"(y)
               : "0"(int(a)), "1"(int(b)));
  return uint64_t{x} << 32 | y;
}

PROBE(readInactive) { return threadIdx.x % 2 ? __builtin_amdgcn_ds_bpermute(int(a) * 4, int(b)) : 99; }

extern "C" __device__ double __ocml_sin_f64(double);
PROBE(sineF64) { return toWord(__ocml_sin_f64(fromWord<double>(a))); }

PROBE(readAddress) { return *reinterpret_cast<volatile uint32_t*>(a); }
PROBE(writeAddress) { return *reinterpret_cast<volatile uint32_t*>(a) = b; }
PROBE(addAtAddress) { return atomicAdd(reinterpret_cast<uint32_t*>(a), uint32_t(b)); }

PROBE(elapsed) {
  const uint64_t start = __builtin_amdgcn_s_sendmsg_rtnl(0x83);
  uint64_t now = start;
  while (now - start < a) now = __builtin_amdgcn_s_sendmsg_rtnl(0x83);
  return now - start;
}

// Through a table that the loader must relocate, with flat pointers to scratch and to LDS.
static __device__ void addOne(uint64_t* value) { *value += 1; }
static __device__ void triple(uint64_t* value) { *value *= 3; }
__device__ void (*steps[])(uint64_t*) = {addOne, triple};

PROBE(callThroughTable) {
  __shared__ uint64_t shared[32];
  shared[threadIdx.x] = b;
  steps[c](&a);
  steps[c ^ 1](&shared[threadIdx.x]);
  return a << 32 | shared[threadIdx.x];
}

PROBE(sharedAtomics) {
  __shared__ uint32_t cells[3];
  if (threadIdx.x < 3) cells[threadIdx.x] = 0;
  __syncthreads();
  __builtin_amdgcn_atomic_inc32(&cells[0], 9, __ATOMIC_RELAXED, "workgroup");
  __hip_atomic_fetch_max(&cells[1], uint32_t(a), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  uint32_t expected = 0;
  __hip_atomic_compare_exchange_strong(&cells[2], &expected, 7U, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  return cells[threadIdx.x % 3];
}

// The first wave waits for the last, with no barrier.
PROBE(waitForWave) {
  __shared__ uint32_t flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) __hip_atomic_store(&flag, 5U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __builtin_amdgcn_wave_barrier();
  while (__hip_atomic_load(&flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) continue;
  return flag;
}

// Adds c to the counter at a, and waits until it reaches b.
PROBE(arriveAndWait) {
  auto* counter = reinterpret_cast<uint32_t*>(a);
  atomicAdd(counter, uint32_t(c));
  while (__hip_atomic_load(counter, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) < b) continue;
  return *counter;
}

// A[row][k] = row - k and B[k][column] = k + 2 * column, and C is 1. Gives register a of D. Lanes add b to their row.
template <class Element, class Multiply>
AMD_FN int64_t matrixProduct(uint64_t a, uint64_t b, Multiply multiply) {
  using Elements = Element __attribute__((ext_vector_type(16)));
  Elements row, column;
  for (int k = 0; k < 16; ++k) {
    row[k] = int(threadIdx.x % 16 + b) - k;
    column[k] = k + 2 * int(threadIdx.x % 16);
  }
  return int32_t(multiply(row, column)[a]);
}

PROBE(matrixF16) {
  return matrixProduct<Half>(a, b, [](auto row, auto column) {
    using Sums = float __attribute__((ext_vector_type(8)));
    return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(row, column, Sums(1));
  });
}

PROBE(matrixI8) {
  return matrixProduct<int8_t>(a, b, [](auto row, auto column) {
    using Words = int __attribute__((ext_vector_type(4)));
    using Sums = int __attribute__((ext_vector_type(8)));
    return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, __builtin_bit_cast(Words, row), false,
                                                      __builtin_bit_cast(Words, column), Sums(1), false);
  });
}
