// The vector ALU's integer and bit instructions.
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

int64_t signed24(int32_t value) { return bitField(value, 0, 24); }
int64_t unsigned24(uint32_t value) { return bitField(value, 0, 24); }

void addSums(Opcodes& t) {
  t.add("v_add_nc_u32", lanewise([](uint32_t a, uint32_t b) { return Exact<uint32_t>{int64_t{a} + b}; }));
  t.add("v_sub_nc_u32", lanewise([](uint32_t a, uint32_t b) { return Exact<uint32_t>{int64_t{a} - b}; }));
  t.add("v_subrev_nc_u32", lanewise([](uint32_t a, uint32_t b) { return Exact<uint32_t>{int64_t{b} - a}; }));
  t.add("v_add_nc_i32", lanewise([](int32_t a, int32_t b) { return Exact<int32_t>{int64_t{a} + b}; }));
  t.add("v_sub_nc_i32", lanewise([](int32_t a, int32_t b) { return Exact<int32_t>{int64_t{a} - b}; }));
  t.add("v_add_co_u32", lanewise([](uint32_t a, uint32_t b) { return addWithCarry(a, b, false); }));
  t.add("v_sub_co_u32", lanewise([](uint32_t a, uint32_t b) { return subtractWithBorrow(a, b, false); }));
  t.add("v_subrev_co_u32", lanewise([](uint32_t a, uint32_t b) { return subtractWithBorrow(b, a, false); }));
  t.add("v_add_co_ci_u32", lanewise([](uint32_t a, uint32_t b, bool c) { return addWithCarry(a, b, c); }));
  t.add("v_sub_co_ci_u32", lanewise([](uint32_t a, uint32_t b, bool c) { return subtractWithBorrow(a, b, c); }));
  t.add("v_subrev_co_ci_u32", lanewise([](uint32_t a, uint32_t b, bool c) { return subtractWithBorrow(b, a, c); }));
  t.add("v_add3_u32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return a + b + c; }));
  t.add("v_xad_u32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return (a ^ b) + c; }));
  t.add("v_lshl_add_u32", lanewise([](uint32_t a, uint32_t n, uint32_t c) { return (a << n % 32) + c; }));
  t.add("v_add_lshl_u32", lanewise([](uint32_t a, uint32_t b, uint32_t n) { return (a + b) << n % 32; }));
}

void addProducts(Opcodes& t) {
  t.add("v_mul_lo_u32", lanewise([](uint32_t a, uint32_t b) { return a * b; }));
  t.add("v_mul_hi_u32", lanewise([](uint32_t a, uint32_t b) -> uint32_t { return uint64_t{a} * b >> 32; }));
  t.add("v_mul_hi_i32", lanewise([](int32_t a, int32_t b) -> int32_t { return int64_t{a} * b >> 32; }));
  t.add("v_mul_u32_u24",
        lanewise([](uint32_t a, uint32_t b) { return Exact<uint32_t>{unsigned24(a) * unsigned24(b)}; }));
  t.add("v_mul_i32_i24", lanewise([](int32_t a, int32_t b) { return Exact<int32_t>{signed24(a) * signed24(b)}; }));
  t.add("v_mul_hi_u32_u24",
        lanewise([](uint32_t a, uint32_t b) -> uint32_t { return unsigned24(a) * unsigned24(b) >> 32; }));
  t.add("v_mul_hi_i32_i24", lanewise([](int32_t a, int32_t b) -> int32_t { return signed24(a) * signed24(b) >> 32; }));
  t.add("v_mad_u32_u24", lanewise([](uint32_t a, uint32_t b, uint32_t c) {
          return Exact<uint32_t>{unsigned24(a) * unsigned24(b) + c};
        }));
  t.add("v_mad_i32_i24",
        lanewise([](int32_t a, int32_t b, int32_t c) { return Exact<int32_t>{signed24(a) * signed24(b) + c}; }));
  t.add("v_mad_u32_u16",
        lanewise([](uint16_t a, uint16_t b, uint32_t c) { return Exact<uint32_t>{int64_t{a} * b + c}; }));
  t.add("v_mad_i32_i16", lanewise([](int16_t a, int16_t b, int32_t c) { return Exact<int32_t>{int64_t{a} * b + c}; }));
  // The flag is bit 64 of the exact result.
  t.add("v_mad_u64_u32", lanewise([](uint32_t a, uint32_t b, uint64_t c) {
          const uint64_t sum = uint64_t{a} * b + c;
          return WithFlag<uint64_t>{sum, sum < c};
        }));
  t.add("v_mad_i64_i32", lanewise([](int32_t a, int32_t b, int64_t c) {
          const __int128 sum = __int128{a} * b + c;
          return WithFlag<int64_t>{static_cast<int64_t>(sum), sum < 0};
        }));
}

uint32_t permuteBytes(uint32_t high, uint32_t low, uint32_t selectors) {
  constexpr uint32_t kFirstSign = 8, kZero = 12;
  const uint64_t bytes = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const uint32_t selector = selectors >> shift & 0xff;
    const uint64_t byte = selector < kFirstSign ? bytes >> selector * 8
                          : selector < kZero    ? -(bytes >> ((selector - kFirstSign) * 16 + 15) & 1)
                          : selector == kZero   ? 0
                                                : 0xff;
    result |= (byte & 0xff) << shift;
  }
  return result;
}

uint32_t funnelRight(uint32_t high, uint32_t low, unsigned shift) { return (uint64_t{high} << 32 | low) >> shift; }

void addBits(Opcodes& t) {
  t.add("v_mov_b32", lanewise([](uint32_t a) { return a; }));
  t.add("v_cndmask_b32", lanewise([](uint32_t a, uint32_t b, bool second) { return second ? b : a; }));
  t.add("v_not_b32", lanewise([](uint32_t a) { return ~a; }));
  t.add("v_and_b32", lanewise([](uint32_t a, uint32_t b) { return a & b; }));
  t.add("v_or_b32", lanewise([](uint32_t a, uint32_t b) { return a | b; }));
  t.add("v_xor_b32", lanewise([](uint32_t a, uint32_t b) { return a ^ b; }));
  t.add("v_xnor_b32", lanewise([](uint32_t a, uint32_t b) { return ~(a ^ b); }));
  t.add("v_or3_b32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return a | b | c; }));
  t.add("v_xor3_b32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return a ^ b ^ c; }));
  t.add("v_and_or_b32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return (a & b) | c; }));
  t.add("v_lshl_or_b32", lanewise([](uint32_t a, uint32_t n, uint32_t c) { return a << n % 32 | c; }));
  t.add("v_lshlrev_b32", lanewise([](uint32_t n, uint32_t a) { return a << n % 32; }));
  t.add("v_lshrrev_b32", lanewise([](uint32_t n, uint32_t a) { return a >> n % 32; }));
  t.add("v_ashrrev_i32", lanewise([](uint32_t n, int32_t a) { return a >> n % 32; }));
  t.add("v_lshlrev_b64", lanewise([](uint32_t n, uint64_t a) { return a << n % 64; }));
  t.add("v_lshrrev_b64", lanewise([](uint32_t n, uint64_t a) { return a >> n % 64; }));
  t.add("v_ashrrev_i64", lanewise([](uint32_t n, int64_t a) { return a >> n % 64; }));
  t.add("v_alignbit_b32", lanewise([](uint32_t a, uint32_t b, uint32_t n) { return funnelRight(a, b, n % 32); }));
  t.add("v_alignbyte_b32", lanewise([](uint32_t a, uint32_t b, uint32_t n) { return funnelRight(a, b, n % 4 * 8); }));
  t.add("v_bfe_u32", lanewise([](uint32_t a, uint32_t at, uint32_t size) { return bitField(a, at % 32, size % 32); }));
  t.add("v_bfe_i32", lanewise([](int32_t a, uint32_t at, uint32_t size) { return bitField(a, at % 32, size % 32); }));
  t.add("v_bfi_b32", lanewise([](uint32_t mask, uint32_t a, uint32_t b) { return (a & mask) | (b & ~mask); }));
  t.add("v_bfm_b32", lanewise([](uint32_t size, uint32_t at) { return ((1U << size % 32) - 1) << at % 32; }));
  t.add("v_bfrev_b32", lanewise([](uint32_t a) { return __builtin_bitreverse32(a); }));
  t.add("v_perm_b32", lanewise([](uint32_t a, uint32_t b, uint32_t c) { return permuteBytes(a, b, c); }));
  t.add("v_clz_i32_u32", lanewise([](uint32_t a) { return leadingZeros(a); }));
  t.add("v_ctz_i32_b32", lanewise([](uint32_t a) { return trailingZeros(a); }));
  t.add("v_cls_i32", lanewise([](int32_t a) { return leadingSignBits(a); }));
  t.add("v_bcnt_u32_b32", lanewise([](uint32_t a, uint32_t b) { return std::popcount(a) + b; }));
  t.add("v_mbcnt_lo_u32_b32", lanewise([](uint32_t mask, uint32_t b, LaneNumber lane) {
          return std::popcount(mask & ((1U << static_cast<unsigned>(lane)) - 1)) + b;
        }));
  t.add("v_mbcnt_hi_u32_b32", lanewise([](uint32_t, uint32_t b) { return b; }));  // No lane is above the 32nd.
}

template <class T>
uint32_t packSaturated(int64_t low, int64_t high) {
  return bitsOf(saturated<T>(low)) | uint32_t{bitsOf(saturated<T>(high))} << 16;
}

void add16Bit(Opcodes& t) {
  const auto withPacked = [&](std::string_view single, std::string_view packed, const VectorOpcode& opcode) {
    t.add(single, opcode);
    t.add(packed, opcode.as(VectorOpcode::Form::Packed));
  };
  withPacked("v_add_nc_u16", "v_pk_add_u16", lanewise([](uint16_t a, uint16_t b) { return Exact<uint16_t>{a + b}; }));
  withPacked("v_sub_nc_u16", "v_pk_sub_u16", lanewise([](uint16_t a, uint16_t b) { return Exact<uint16_t>{a - b}; }));
  withPacked("v_add_nc_i16", "v_pk_add_i16", lanewise([](int16_t a, int16_t b) { return Exact<int16_t>{a + b}; }));
  withPacked("v_sub_nc_i16", "v_pk_sub_i16", lanewise([](int16_t a, int16_t b) { return Exact<int16_t>{a - b}; }));
  withPacked("v_mul_lo_u16", "v_pk_mul_lo_u16",
             lanewise([](uint16_t a, uint16_t b) -> uint16_t { return uint32_t{a} * b; }));
  withPacked("v_mad_u16", "v_pk_mad_u16",
             lanewise([](uint16_t a, uint16_t b, uint16_t c) { return Exact<uint16_t>{int64_t{a} * b + c}; }));
  withPacked("v_mad_i16", "v_pk_mad_i16",
             lanewise([](int16_t a, int16_t b, int16_t c) { return Exact<int16_t>{a * b + c}; }));
  withPacked("v_lshlrev_b16", "v_pk_lshlrev_b16",
             lanewise([](uint16_t n, uint16_t a) -> uint16_t { return a << n % 16; }));
  withPacked("v_lshrrev_b16", "v_pk_lshrrev_b16",
             lanewise([](uint16_t n, uint16_t a) -> uint16_t { return a >> n % 16; }));
  withPacked("v_ashrrev_i16", "v_pk_ashrrev_i16",
             lanewise([](uint16_t n, int16_t a) -> int16_t { return a >> n % 16; }));
  t.add("v_mov_b16", lanewise([](uint16_t a) { return a; }));
  t.add("v_cndmask_b16", lanewise([](uint16_t a, uint16_t b, bool second) { return second ? b : a; }));
  t.add("v_not_b16", lanewise([](uint16_t a) -> uint16_t { return ~a; }));
  t.add("v_and_b16", lanewise([](uint16_t a, uint16_t b) -> uint16_t { return a & b; }));
  t.add("v_or_b16", lanewise([](uint16_t a, uint16_t b) -> uint16_t { return a | b; }));
  t.add("v_xor_b16", lanewise([](uint16_t a, uint16_t b) -> uint16_t { return a ^ b; }));
  t.add("v_cvt_i32_i16", lanewise([](int16_t a) -> int32_t { return a; }));
  t.add("v_cvt_u32_u16", lanewise([](uint16_t a) -> uint32_t { return a; }));
  t.add("v_cvt_pk_u16_u32", lanewise([](uint32_t a, uint32_t b) { return packSaturated<uint16_t>(a, b); }));
  t.add("v_cvt_pk_i16_i32", lanewise([](int32_t a, int32_t b) { return packSaturated<int16_t>(a, b); }));
  t.add("v_sat_pk_u8_i16", lanewise([](int32_t a) -> uint16_t {
          return saturated<uint8_t>(bitField(a, 0, 16)) | saturated<uint8_t>(bitField(a, 16, 16)) << 8;
        }));
}

template <unsigned kBits>
int64_t sumOfDifferences(uint32_t a, uint32_t b) {
  int64_t sum = 0;
  for (unsigned at = 0; at < 32; at += kBits) sum += std::abs(int64_t{bitField(a, at, kBits)} - bitField(b, at, kBits));
  return sum;
}

template <unsigned kBits>
int32_t sumOfProducts(uint32_t a, uint32_t b, uint32_t signs) {
  const auto element = [](uint32_t word, unsigned at, bool isSigned) -> int32_t {
    return isSigned ? bitField<int32_t>(word, at, kBits) : bitField(word, at, kBits);
  };
  int32_t sum = 0;
  for (unsigned at = 0; at < 32; at += kBits) sum += element(a, at, signs & 1) * element(b, at, signs & 2);
  return sum;
}

template <unsigned kBits>
void addIntegerDots(Opcodes& t, std::string_view mixedName, std::string_view signedName,
                    std::string_view unsignedName) {
  t.add(mixedName, lanewise([](uint32_t a, uint32_t b, int32_t c, uint32_t signs) {
                     return Exact<int32_t>{int64_t{c} + sumOfProducts<kBits>(a, b, signs)};
                   }).as(VectorOpcode::Form::DotWithSigns));
  t.add(signedName, lanewise([](uint32_t a, uint32_t b, int32_t c) {
          return Exact<int32_t>{int64_t{c} + sumOfProducts<kBits>(a, b, 3)};
        }));
  t.add(unsignedName, lanewise([](uint32_t a, uint32_t b, uint32_t c) {
          return Exact<uint32_t>{int64_t{c} + sumOfProducts<kBits>(a, b, 0)};
        }));
}

template <class Element, class Sum>
constexpr VectorOpcode kDotOfIntegerPairs = lanewise([](Element a0, Element a1, Element b0, Element b1, Sum c) {
                                              return Exact<Sum>{int64_t{a0} * b0 + int64_t{a1} * b1 + c};
                                            }).as(VectorOpcode::Form::DotOfPairs);

template <unsigned kBits>
constexpr VectorOpcode kSumOfDifferences =
    lanewise([](uint32_t a, uint32_t b, uint32_t c) { return Exact<uint32_t>{sumOfDifferences<kBits>(a, b) + c}; });

}  // namespace

void addVectorInteger(Opcodes& table) {
  addSums(table);
  addProducts(table);
  addBits(table);
  add16Bit(table);
  addIntegerDots<8>(table, "v_dot4_i32_iu8", "v_dot4_i32_i8", "v_dot4_u32_u8");
  addIntegerDots<4>(table, "v_dot8_i32_iu4", "v_dot8_i32_i4", "v_dot8_u32_u4");
  table.alias("v_dot4c_i32_i8", "v_dot4_i32_i8");
  table.add("v_dot2_i32_i16", kDotOfIntegerPairs<int16_t, int32_t>);
  table.add("v_dot2_u32_u16", kDotOfIntegerPairs<uint16_t, uint32_t>);
  table.add("v_sad_u8", kSumOfDifferences<8>);
  table.add("v_sad_u16", kSumOfDifferences<16>);
  table.add("v_sad_u32", kSumOfDifferences<32>);
}

}  // namespace rdna
