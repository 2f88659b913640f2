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

// In the second kernel a group has one thread, so that the compiler can use the scalar ALU.
#define EXPRESSION(name, T, value)                                                                      \
  PROBE(name) {                                                                                         \
    return [](T a, T b, T c) { return toWord(value); }(fromWord<T>(a), fromWord<T>(b), fromWord<T>(c)); \
  }                                                                                                     \
  KERNEL(1) name##Uniform(const uint64_t* in, uint64_t* out) {                                          \
    const int i = blockIdx.x;                                                                           \
    out[i] = name##Value(in[3 * i], in[3 * i + 1], in[3 * i + 2]);                                      \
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

// Only RDNA 3's assembler names the halves of registers.
#if defined(__GFX11__)
#define LOW(name) #name ".l"
#else
#define LOW(name) #name
#endif

// clang-format off
IN_MODE(sumF16, uint32_t, "v_add_f16 " LOW(%0) ", " LOW(%1) ", " LOW(%2))
IN_MODE(halfOfFloat, uint32_t, "v_cvt_f16_f32 " LOW(%0) ", %1")
// clang-format on
IN_MODE(sumF32, uint32_t, "v_add_f32 %0, %1, %2")
IN_MODE(sumF64, uint64_t, "v_add_f64 %0, %1, %2")
IN_MODE(productF32, uint32_t, "v_mul_f32 %0, %1, %2")
IN_MODE(floatOfU32, uint32_t, "v_cvt_f32_u32 %0, %1")

ASSEMBLY(minimum, uint32_t, "v_min_f32 %0, %1, %2")
ASSEMBLY(clampedSum, uint32_t, "v_add_f32 %0, %1, %2 clamp")
ASSEMBLY(packedConstant, uint32_t, "v_pk_add_f16 %0, %1, 1.0")
ASSEMBLY(permuteBytes, uint32_t, "v_perm_b32 %0, %1, %2, %0")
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
ASSEMBLY(readLds, uint32_t, "ds_read_b32 %0, %1")

PROBE(readInactive) { return threadIdx.x % 2 ? __builtin_amdgcn_ds_bpermute(int(a) * 4, int(b)) : 99; }

extern "C" __device__ double __ocml_sin_f64(double);
PROBE(sineF64) { return toWord(__ocml_sin_f64(fromWord<double>(a))); }

PROBE(readAddress) { return *reinterpret_cast<volatile uint32_t*>(a); }
PROBE(readScratch) {
  volatile uint32_t words[4] = {};
  return words[a];
}
PROBE(writeAddress) {
  *reinterpret_cast<volatile uint32_t*>(a) = b;
  return *reinterpret_cast<volatile uint32_t*>(a);
}
PROBE(addAtAddress) { return atomicAdd(reinterpret_cast<uint32_t*>(a), uint32_t(b)); }

PROBE(elapsed) {
  const uint64_t start = __builtin_readsteadycounter();
  uint64_t now = start;
  while (now - start < a) now = __builtin_readsteadycounter();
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

// Each coordinate has a byte of the result.
KERNEL(1024) coordinates(const uint64_t*, uint64_t* out) {
  const uint64_t values[] = {threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z};
  uint64_t index = 0, packed = 0;
  for (const uint64_t value : values) index = index * 3 + value, packed = packed << 8 | value;
  out[index] = packed;
}

#include "check_probes.h"
#include "generation_probes.h"
