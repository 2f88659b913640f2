// Matrices that a warp holds, laid out as frontend/instructions/matrix.h describes. All lanes take part, whatever the
// mask says. A product adds to a 16x8 tile of the accumulator, of which a lane has four elements.
#include "devicelib/threads.h"

#define WARP __attribute__((unused)) uint mask, uint lane

// Loops stay rolled: a kernel may have hundreds of these instructions, and Intel's compilers take time that grows with
// the square of its size. amdgpu_emit removes the hint.
#define ROLLED _Pragma("nounroll")

// The words in a row of a tile. Always 4, but computed with a ballot so that IGC (as in ocloc 22.43), which ignores
// `nounroll`, cannot see the trip count and unroll the loop. amdgpu_emit replaces it with the constant.
uint ferry_mma_words_in_line(uint lane) { return 4 + (ballot32(lane & 1) & 0x55555555); }

// Transposes an 8x8 tile of 16-bit elements. A lane gets one element from each of two rows.
uint ferry_mma_transpose(WARP, uint tile) {
  uint owner = 8 * (lane & 3) + (lane >> 3), shift = 4 * (lane & 4);
  uint low = shuffle32(tile, owner), high = shuffle32(tile, owner + 4);
  return (low >> shift & 0xffff) | (high >> shift) << 16;
}

// ldmatrix. Lanes 8t to 8t+7 give the addresses of the rows of tile t.
uint4 ferry_mma_load_tiles(WARP, local uint* base, uint address, uint count, uint transposes) {
  local uint* quarter = base + (lane & 3);
  uint4 tiles = 0;
  ROLLED for (int tile = count - 1; tile >= 0; --tile) {
    int row = shuffle32(address, 8 * tile + (lane >> 2));
    uint word = *(local uint*)((local uchar*)quarter + row);
    tiles = (uint4)(transposes ? ferry_mma_transpose(mask, lane, word) : word, tiles.s0, tiles.s1, tiles.s2);
  }
  return tiles;
}

uint ferry_dot4_uu(uint a, uint b, uint c);
uint ferry_dot4_us(uint a, uint b, uint c);
uint ferry_dot4_su(uint a, uint b, uint c);
uint ferry_dot4_ss(uint a, uint b, uint c);

// Each of these adds the products of the elements in two words to a sum.
LOCAL float dotF16(uint a, uint b, float sum) {
  half2 x = as_half2(a), y = as_half2(b);
  return fma((float)x.y, (float)y.y, fma((float)x.x, (float)y.x, sum));
}

LOCAL float dotBf16(uint a, uint b, float sum) {
  sum = fma(as_float(a << 16), as_float(b << 16), sum);
  return fma(as_float(a & 0xffff0000), as_float(b & 0xffff0000), sum);
}

LOCAL float dotF32(uint a, uint b, float sum) { return fma(as_float(a), as_float(b), sum); }
LOCAL uint dotAnd(uint a, uint b, uint sum) { return sum + popcount(a & b); }
LOCAL uint dotXor(uint a, uint b, uint sum) { return sum + popcount(a ^ b); }

// Adds the products of one word of the lane's two rows and of its two columns.
#define STEP(a, b, word, dot)                                         \
  uint row = (lane & ~3) + (word), column = 8 * (lane & 3) + (word);  \
  uint upper = shuffle32((a).x, row), lower = shuffle32((a).y, row);  \
  uint left = shuffle32(b, column), right = shuffle32(b, column + 4); \
  c.x = dot(upper, left, c.x), c.y = dot(upper, right, c.y);          \
  c.z = dot(lower, left, c.z), c.w = dot(lower, right, c.w);

// The products of one slice and of two. For each slice, `a` has a word of the lane's upper and lower row, and `b` a
// word of its column.
#define PRODUCTS(name, Accumulator, dot)                                        \
  Accumulator ferry_mma_##name(WARP, uint2 a, uint b, Accumulator c) {          \
    uint words = ferry_mma_words_in_line(lane);                                 \
    ROLLED for (uint word = 0; word < words; ++word) { STEP(a, b, word, dot) }  \
    return c;                                                                   \
  }                                                                             \
  Accumulator ferry_mma_##name##_twice(WARP, uint4 a, uint2 b, Accumulator c) { \
    uint words = 2 * ferry_mma_words_in_line(lane);                             \
    ROLLED for (uint word = 0; word < words; ++word) {                          \
      uint2 rows = word < 4 ? a.lo : a.hi;                                      \
      uint columns = word < 4 ? b.x : b.y;                                      \
      STEP(rows, columns, word & 3, dot)                                        \
    }                                                                           \
    return c;                                                                   \
  }

PRODUCTS(f16, float4, dotF16)
PRODUCTS(bf16, float4, dotBf16)
PRODUCTS(tf32, float4, dotF32)
PRODUCTS(uu, uint4, ferry_dot4_uu)
PRODUCTS(us, uint4, ferry_dot4_us)
PRODUCTS(su, uint4, ferry_dot4_su)
PRODUCTS(ss, uint4, ferry_dot4_ss)
PRODUCTS(and, uint4, dotAnd)
PRODUCTS(xor, uint4, dotXor)

// mma.m8n8k4 on f16 is four products, each in a quad of the lower half warp and the same quad of the upper. A lane
// holds one of the eight rows of A and one of the columns of B.
LOCAL uint2 fetchRowOrColumn(uint lane, uint2 own, uint index) {
  uint owner = (lane & 12) + (index & 3) + 4 * (index & 4);
  return (uint2)(shuffle32(own.x, owner), shuffle32(own.y, owner));
}

float ferry_mma_quad_pair(WARP, uint2 a, uint2 b, uint row, uint column, float c) {
  a = fetchRowOrColumn(lane, a, row);
  b = fetchRowOrColumn(lane, b, column);
  return dotF16(a.y, b.y, dotF16(a.x, b.x, c));
}
