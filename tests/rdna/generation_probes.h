// The probes that not every generation can assemble.
#pragma once

#if defined(__GFX10__)
ASSEMBLY(halfKeepsHigh, uint32_t, "v_add_f16 %0, 1.0, %1")
ASSEMBLY(selectsHalves, uint32_t, "v_mad_u16 %0, %1, %2, 1 op_sel:[1,0,0,1]")
ASSEMBLY(dotSigned, uint32_t, "v_dot4c_i32_i8 %0, %1, %2")
ASSEMBLY(dotOfPairs, uint32_t, "v_dot2_i32_i16 %0, %1, %2, %0")
ASSEMBLY(dotHalves, uint32_t, "v_dot2c_f32_f16 %0, %1, %2")
ASSEMBLY(scratchNotSetUp, uint32_t, "scratch_load_dword %0, %1, off")
ASSEMBLY(fieldsZeroed, uint32_t,
         "v_add_nc_u32_sdwa %0, sext(%1), %2 dst_sel:WORD_0 dst_unused:UNUSED_PAD src0_sel:BYTE_1 src1_sel:WORD_1")
ASSEMBLY(fieldExtended, uint32_t, "v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3")
ASSEMBLY(fieldPreserves, uint32_t,
         "v_add_f16_sdwa %0, -%1, %2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1 src1_sel:DWORD")
#else
PROBE(dualSwap) {
  uint32_t x, y;
  asm volatile("v_dual_mov_b32 v20, v21 :: v_dual_mov_b32 v21, v20"
               : "={v20}"(x), "={v21}"(y)
               : "0"(int(a)), "1"(int(b)));
  return uint64_t{x} << 32 | y;
}

ASSEMBLY(dotSigned, uint32_t, "v_dot4_i32_iu8 %0, %1, %2, %0 neg_lo:[1,0,0] clamp")
#endif

#if defined(__GFX11__)
ASSEMBLY(halfKeepsHigh, uint32_t, "v_add_f16 %0.l, %1.l, 1.0")
ASSEMBLY(highHalves, uint32_t, "v_add_f16 %0.h, %1.h, %2.l")
ASSEMBLY(accumulatesHigh, uint32_t, "v_fmac_f16 %0.h, %1.l, %2.h")
ASSEMBLY(choosesHalf, uint32_t, "s_mov_b32 s40, -1\nv_cndmask_b16 %0.h, %1.l, %2.h, s40")
ASSEMBLY(swapsHalves, uint32_t, "v_swap_b16 %0.l, %0.h")
ASSEMBLY(selectsHalves, uint32_t, "v_mad_u16 %0.h, %1.h, %2.l, 1")
ASSEMBLY(dotHalves, uint32_t, "v_dot2acc_f32_f16 %0, %1, %2")
#endif

#if defined(__GFX12__)
ASSEMBLY(selectsHalves, uint32_t, "v_mad_u16 %0, %1, %2, 1 op_sel:[1,0,0,1]")
ASSEMBLY(minimumOrNan, uint32_t, "v_minimum_f32 %0, %1, %2")
ASSEMBLY(scalarOfHigh, uint32_t, "v_readfirstlane_b32 s40, %1\ns_cvt_hi_f32_f16 s41, s40\nv_mov_b32 %0, s41")
ASSEMBLY(
    scalarWithoutLanes, uint32_t,
    "s_mov_b32 s40, exec_lo\ns_mov_b32 exec_lo, 0\nv_s_sqrt_f32 s41, 4.0\ns_mov_b32 exec_lo, s40\nv_mov_b32 %0, s41")
ASSEMBLY(barrierWithoutSignal, uint32_t, "s_barrier_wait -1")

// On the float at a, in a mode that flushes.
#define FLOAT_ATOMIC(name, opcode)                                                                                     \
  PROBE(name) {                                                                                                        \
    asm volatile("s_denorm_mode 0\n" opcode " %0, %1, off\ns_denorm_mode 15" : : "v"(a), "v"(uint32_t(b)) : "memory"); \
    return *reinterpret_cast<volatile uint32_t*>(a);                                                                   \
  }

FLOAT_ATOMIC(addFloatAt, "global_atomic_add_f32")
FLOAT_ATOMIC(leastFloatAt, "global_atomic_min_num_f32")

// The second wave passes the barrier while the first, which has signalled it, waits for the second instead.
PROBE(splitBarrier) {
  __shared__ uint32_t flag;
  const unsigned wave = threadIdx.x / 32;
  flag = 0;
  __syncthreads();
  __builtin_amdgcn_s_barrier_signal(-1);
  if (wave == 0) {
    while (__hip_atomic_load(&flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) continue;
  }
  __builtin_amdgcn_s_barrier_wait(-1);
  if (wave == 1) __hip_atomic_store(&flag, 5U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  return flag;
}
#endif

#if !defined(__GFX10__)
#if defined(__GFX11__)
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32
constexpr int kFactorsPerLane = 16;
#else
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32_gfx12
constexpr int kFactorsPerLane = 8;
#endif

template <class T, int kSize>
using Vector = T __attribute__((ext_vector_type(kSize)));

// A[row][k] = row - k and B[k][column] = k + 2 * column, and C is 1. Gives element a of D. Lanes add b to their row.
template <class Element, class Multiply>
AMD_FN int64_t matrixProduct(uint64_t a, uint64_t b, Multiply multiply) {
  Vector<Element, kFactorsPerLane> row, column;
  for (int i = 0; i < kFactorsPerLane; ++i) {
    const int k = (i + threadIdx.x / 16 * kFactorsPerLane) % 16;
    row[i] = int(threadIdx.x % 16 + b) - k;
    column[i] = k + 2 * int(threadIdx.x % 16);
  }
  return int32_t(multiply(row, column)[a]);
}

PROBE(matrixF16) {
  return matrixProduct<Half>(
      a, b, [](auto row, auto column) { return WMMA(f32_16x16x16_f16)(row, column, Vector<float, 8>(1)); });
}

PROBE(matrixI8) {
  return matrixProduct<int8_t>(a, b, [](auto row, auto column) {
    using Words = Vector<int, kFactorsPerLane / 4>;
    return WMMA(i32_16x16x16_iu8)(true, __builtin_bit_cast(Words, row), false, __builtin_bit_cast(Words, column),
                                  Vector<int, 8>(1), false);
  });
}

PROBE(matrixOfHalves) {
#if defined(__GFX11__)
  return matrixProduct<Half>(2 * a + 1, b, [](auto row, auto column) {
    return WMMA(f16_16x16x16_f16)(row, column, Vector<Half, 16>(1), true);
  });
#else
  return matrixProduct<Half>(
      a, b, [](auto row, auto column) { return WMMA(f16_16x16x16_f16)(row, column, Vector<Half, 8>(1)); });
#endif
}
#endif
