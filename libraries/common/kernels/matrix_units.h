// A warp's square of a product, on matrix units.
#pragma once

#include "libraries/common/kernels/slices.h"

namespace ferry::libraries {

// For f16, bf16 and i8; and for f32, which it rounds to tf32. Measured in bytes, their fragments have the same layout.
template <class T, Tile kTile>
class MatrixUnits {
 public:
  using Input = T;
  using Sum = Wide<T>;
  static constexpr Tile tile = kTile;
  static constexpr int kSide = kTile.side / 2;  // Four warps make a tile.
  static constexpr int kStepDepth = 2 * kChunkLength<T>;
  static constexpr int kUnrolledSteps = kTile.sliceBytes / (2 * kChunkBytes);
  static constexpr int kSwizzle = sizeof(T) / 2;
  // The units work beside the warp's other instructions, so copies that stand between the steps cost no time.
  static constexpr bool kHidesCopies = true;

  // Adds the products of kStepDepth columns of the slices, from `k` on.
  template <class A, class B>
  FERRY_DEVICE void step(A a, unsigned firstRow, B b, unsigned firstColumn, unsigned k) {
    Fragment columns[kSide / 16];
#pragma unroll
    for (int j = 0; j < kSide / 16; ++j) columns[j] = load<false>(b, firstColumn + 16 * j, k);
#pragma unroll
    for (int i = 0; i < kSide / 16; ++i) {
      const Fragment rows = load<true>(a, firstRow + 16 * i, k);
#pragma unroll
      for (int j = 0; j < kSide / 8; ++j) multiply(sums_[i][j], rows.words, columns[j / 2].words + j % 2 * 2);
    }
  }

  template <class A, class B, class Visit>
  FERRY_DEVICE void forEachSum(Visit visit) const {
    const unsigned row = threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < kSide / 16; ++i) {
#pragma unroll
      for (int j = 0; j < kSide / 8; ++j) {
#pragma unroll
        for (int e = 0; e < 4; ++e) visit(row + 16 * i + e / 2 * 8, column + 8 * j + e % 2, sums_[i][j][e]);
      }
    }
  }

 private:
  // 16 rows by two chunks, as four blocks of 8 rows by one chunk: the A of one `mma`, or the B of two.
  struct Fragment {
    unsigned words[4];
  };

  template <bool kIsA, class Slice>
  FERRY_DEVICE static Fragment load(Slice slice, unsigned firstRow, unsigned firstK) {
    auto rowOf = [&](unsigned block) { return firstRow + 8 * (kIsA ? block % 2 : block / 2); };
    auto kOf = [&](unsigned block) { return firstK + kChunkLength<T> * (kIsA ? block / 2 : block % 2); };
    const unsigned lane = threadIdx.x % 32;
    Fragment fragment;
    auto& words = fragment.words;
#define FERRY_LOAD_MATRIX(order, pointer)                                               \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0,%1,%2,%3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])         \
               : "r"(sharedAddress(pointer))                                            \
               : "memory")
    if constexpr (Slice::along == Along::Depth) {
      FERRY_LOAD_MATRIX("", slice.at(rowOf(lane / 8) + lane % 8, kOf(lane / 8)));
    } else if constexpr (sizeof(T) == 2) {
      FERRY_LOAD_MATRIX(".trans", slice.at(rowOf(lane / 8), kOf(lane / 8) + lane % 8));
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        words[i] = __builtin_bit_cast(unsigned, *slice.at(rowOf(i) + lane / 4, kOf(i) + lane % 4));
      }
    }
#undef FERRY_LOAD_MATRIX
    if constexpr (__is_same(T, f32)) {
#pragma unroll
      for (unsigned& word : words) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__builtin_bit_cast(f32, word)));
    }
    return fragment;
  }

  FERRY_DEVICE static void multiply(Sum (&sums)[4], const unsigned* a, const unsigned* b) {
#define FERRY_MMA(shape, types, kind)                                                                               \
  asm volatile("mma.sync.aligned." shape ".row.col." types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : kind(sums[0]), kind(sums[1]), kind(sums[2]), kind(sums[3])                                         \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
    if constexpr (__is_same(T, f16)) FERRY_MMA("m16n8k16", "f32.f16.f16.f32", "+f");
    if constexpr (__is_same(T, bf16)) FERRY_MMA("m16n8k16", "f32.bf16.bf16.f32", "+f");
    if constexpr (__is_same(T, f32)) FERRY_MMA("m16n8k8", "f32.tf32.tf32.f32", "+f");
    if constexpr (__is_same(T, i8)) FERRY_MMA("m16n8k32", "s32.s8.s8.s32", "+r");
#undef FERRY_MMA
  }

  Sum sums_[kSide / 16][kSide / 8][4] = {};
};

}  // namespace ferry::libraries
