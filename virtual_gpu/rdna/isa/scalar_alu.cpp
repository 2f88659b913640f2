// The scalar ALU. A row is a function of the sources in the order of the text. A bool parameter is SCC, and a
// parameter beyond the text is the destination's old value.
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

struct ScalarOperands {
  Operand destination;
  std::array<Operand, 3> sources;
};

struct ScalarOpcode {
  void (*kernel)(Wave&, const ScalarOperands&);
  Type result;
  std::array<Type, 3> sources;
};

void addScalarOpcode(Opcodes& table, std::string_view name, const ScalarOpcode& opcode) {
  table.add(name, [opcode](Statement& statement) -> Action {
    ScalarOperands operands;
    operands.destination = opcode.result == Type::Flag ? Operand::scalar(kScc) : statement.destination();
    for (size_t i = 0; i < opcode.sources.size() && opcode.sources[i] != Type::None; ++i) {
      operands.sources[i] = opcode.sources[i] == Type::Flag ? Operand::scalar(kScc)
                            : statement.operandsLeft() != 0 ? statement.source(opcode.sources[i])
                                                            : operands.destination;
      statement.footprint().reads(operands.sources[i]);
    }
    return [kernel = opcode.kernel, operands](Wave& wave) { kernel(wave, operands); };
  });
}

template <class Function, class R, class... A>
ScalarOpcode describeScalar(R (Function::*)(A...) const) {
  const auto kernel = [](Wave& wave, const ScalarOperands& operands) {
    const R result = [&]<size_t... I>(std::index_sequence<I...>) {
      return Function{}(fromBits<A>(wave.readScalar(operands.sources[I]))...);
    }(std::index_sequence_for<A...>());
    if constexpr (std::is_integral_v<R>) {
      wave.writeScalar(operands.destination, result);
    } else {
      wave.writeScalar(operands.destination, result.value);
      wave.sgpr[kScc] = result.flag;
    }
  };
  return {kernel, kTypeOf<R>, {kTypeOf<A>...}};
}

template <class Function>
void addScalar(Opcodes& table, std::string_view name, Function) {
  addScalarOpcode(table, name, describeScalar(&Function::operator()));
}

template <class T>
WithFlag<T> flagNonzero(T value) {
  return {value, value != 0};
}

WithFlag<int32_t> flagOverflow(int64_t exact) {
  return {static_cast<int32_t>(exact), exact != static_cast<int32_t>(exact)};
}

WithFlag<uint32_t> flagCarry(uint64_t exact) { return {static_cast<uint32_t>(exact), exact >> 32 != 0}; }

uint32_t magnitudeOf(uint32_t value) { return static_cast<int32_t>(value) < 0 ? -value : value; }

void addScalarArithmetic(Opcodes& t) {
  addScalar(t, "s_add_u32", [](uint32_t a, uint32_t b) { return addWithCarry(a, b, false); });
  addScalar(t, "s_sub_u32", [](uint32_t a, uint32_t b) { return subtractWithBorrow(a, b, false); });
  addScalar(t, "s_addc_u32", [](uint32_t a, uint32_t b, bool scc) { return addWithCarry(a, b, scc); });
  addScalar(t, "s_subb_u32", [](uint32_t a, uint32_t b, bool scc) { return subtractWithBorrow(a, b, scc); });
  addScalar(t, "s_add_i32", [](int32_t a, int32_t b) { return flagOverflow(int64_t{a} + b); });
  addScalar(t, "s_sub_i32", [](int32_t a, int32_t b) { return flagOverflow(int64_t{a} - b); });
  addScalar(t, "s_addk_i32", [](int16_t k, int32_t old) { return flagOverflow(int64_t{old} + k); });
  addScalar(t, "s_mul_i32", [](uint32_t a, uint32_t b) { return a * b; });
  addScalar(t, "s_mulk_i32", [](int16_t k, uint32_t old) { return old * k; });
  addScalar(t, "s_mul_hi_u32", [](uint32_t a, uint32_t b) -> uint32_t { return uint64_t{a} * b >> 32; });
  addScalar(t, "s_mul_hi_i32", [](int32_t a, int32_t b) -> int32_t { return int64_t{a} * b >> 32; });
  addScalar(t, "s_add_nc_u64", [](uint64_t a, uint64_t b) { return a + b; });
  addScalar(t, "s_sub_nc_u64", [](uint64_t a, uint64_t b) { return a - b; });
  addScalar(t, "s_mul_u64", [](uint64_t a, uint64_t b) { return a * b; });
  addScalar(t, "s_abs_i32", [](uint32_t a) { return flagNonzero(magnitudeOf(a)); });
  addScalar(t, "s_absdiff_i32", [](uint32_t a, uint32_t b) { return flagNonzero(magnitudeOf(a - b)); });
  addScalar(t, "s_lshl1_add_u32", [](uint32_t a, uint32_t b) { return flagCarry((uint64_t{a} << 1) + b); });
  addScalar(t, "s_lshl2_add_u32", [](uint32_t a, uint32_t b) { return flagCarry((uint64_t{a} << 2) + b); });
  addScalar(t, "s_lshl3_add_u32", [](uint32_t a, uint32_t b) { return flagCarry((uint64_t{a} << 3) + b); });
  addScalar(t, "s_lshl4_add_u32", [](uint32_t a, uint32_t b) { return flagCarry((uint64_t{a} << 4) + b); });
  addScalar(t, "s_movk_i32", [](int16_t k) -> int32_t { return k; });
  addScalar(t, "s_cmovk_i32", [](int16_t k, int32_t old, bool scc) { return scc ? k : old; });
  addScalar(t, "s_sext_i32_i8", [](int32_t a) { return bitField(a, 0, 8); });
  addScalar(t, "s_sext_i32_i16", [](int32_t a) { return bitField(a, 0, 16); });
  addScalar(t, "s_pack_ll_b32_b16", [](uint32_t a, uint32_t b) { return (a & 0xffff) | b << 16; });
  addScalar(t, "s_pack_lh_b32_b16", [](uint32_t a, uint32_t b) { return (a & 0xffff) | (b & 0xffff0000); });
  addScalar(t, "s_pack_hl_b32_b16", [](uint32_t a, uint32_t b) { return a >> 16 | b << 16; });
  addScalar(t, "s_pack_hh_b32_b16", [](uint32_t a, uint32_t b) { return a >> 16 | (b & 0xffff0000); });
  addScalar(t, "s_brev_b32", [](uint32_t a) { return __builtin_bitreverse32(a); });
  addScalar(t, "s_brev_b64", [](uint64_t a) { return __builtin_bitreverse64(a); });
  addScalar(t, "s_cls_i32", [](int32_t a) { return leadingSignBits(a); });
  addScalar(t, "s_cls_i32_i64", [](int64_t a) { return leadingSignBits(a); });
  addScalar(t, "s_cmp_eq_u64", [](uint64_t a, uint64_t b) { return a == b; });
  addScalar(t, "s_cmp_lg_u64", [](uint64_t a, uint64_t b) { return a != b; });
}

template <class T>
void addScalarBits(Opcodes& t, std::string_view width) {
  using Signed = std::make_signed_t<T>;
  constexpr unsigned kLast = kWidth<T> - 1;
  const auto add = [&](std::string_view stem, auto function) { addScalar(t, spell(stem, width), function); };
  add("s_mov_b", [](T a) { return a; });
  add("s_cmov_b", [](T a, T old, bool scc) { return scc ? a : old; });
  add("s_cselect_b", [](T a, T b, bool scc) { return scc ? a : b; });
  add("s_not_b", [](T a) { return flagNonzero(~a); });
  add("s_and_b", [](T a, T b) { return flagNonzero(a & b); });
  add("s_or_b", [](T a, T b) { return flagNonzero(a | b); });
  add("s_xor_b", [](T a, T b) { return flagNonzero(a ^ b); });
  add("s_nand_b", [](T a, T b) { return flagNonzero(~(a & b)); });
  add("s_nor_b", [](T a, T b) { return flagNonzero(~(a | b)); });
  add("s_xnor_b", [](T a, T b) { return flagNonzero(~(a ^ b)); });
  add("s_and_not1_b", [](T a, T b) { return flagNonzero(a & ~b); });
  add("s_or_not1_b", [](T a, T b) { return flagNonzero(a | ~b); });
  add("s_lshl_b", [](T a, uint32_t n) { return flagNonzero(a << (n & kLast)); });
  add("s_lshr_b", [](T a, uint32_t n) { return flagNonzero(a >> (n & kLast)); });
  add("s_ashr_i", [](Signed a, uint32_t n) { return flagNonzero(a >> (n & kLast)); });
  add("s_bfe_u", [](T a, uint32_t field) { return flagNonzero(bitField(a, field & kLast, field >> 16 & 0x7f)); });
  add("s_bfe_i", [](Signed a, uint32_t field) { return flagNonzero(bitField(a, field & kLast, field >> 16 & 0x7f)); });
  add("s_bfm_b", [](uint32_t size, uint32_t offset) { return ((T{1} << (size & kLast)) - 1) << (offset & kLast); });
  add("s_bitset0_b", [](uint32_t n, T old) { return old & ~(T{1} << (n & kLast)); });
  add("s_bitset1_b", [](uint32_t n, T old) { return old | T{1} << (n & kLast); });
  add("s_bitcmp0_b", [](T a, uint32_t n) { return (a >> (n & kLast) & 1) == 0; });
  add("s_bitcmp1_b", [](T a, uint32_t n) { return (a >> (n & kLast) & 1) == 1; });
  add("s_bcnt0_i32_b", [](T a) { return flagNonzero(std::popcount(~a)); });
  add("s_bcnt1_i32_b", [](T a) { return flagNonzero(std::popcount(a)); });
  add("s_ctz_i32_b", [](T a) { return trailingZeros(a); });
  add("s_clz_i32_u", [](T a) { return leadingZeros(a); });
}

template <class T, class Immediate, uint32_t kCondition>
void addScalarComparison(Opcodes& t, std::string_view condition, std::string_view type) {
  addScalar(t, spell("s_cmp_", condition, type), [](T a, T b) { return satisfies(a, b, kCondition); });
  addScalar(t, spell("s_cmpk_", condition, type), [](T a, Immediate k) { return satisfies<T>(a, k, kCondition); });
}

template <class T, class Immediate>
void addScalarOrdering(Opcodes& t, std::string_view type) {
  addScalar(t, spell("s_min", type), [](T a, T b) { return WithFlag<T>{minimum(a, b), a < b}; });
  addScalar(t, spell("s_max", type), [](T a, T b) { return WithFlag<T>{maximum(a, b), a >= b}; });
  addScalarComparison<T, Immediate, kLess>(t, "lt", type);
  addScalarComparison<T, Immediate, kEqual>(t, "eq", type);
  addScalarComparison<T, Immediate, kLess | kEqual>(t, "le", type);
  addScalarComparison<T, Immediate, kGreater>(t, "gt", type);
  addScalarComparison<T, Immediate, kLess | kGreater>(t, "lg", type);
  addScalarComparison<T, Immediate, kGreater | kEqual>(t, "ge", type);
}

void addExecUpdates(Opcodes& table) {
  using Combine = LaneMask (*)(LaneMask source, LaneMask exec);
  static constexpr std::pair<std::string_view, Combine> kUpdates[] = {
      {"s_and", [](LaneMask a, LaneMask exec) { return a & exec; }},
      {"s_or", [](LaneMask a, LaneMask exec) { return a | exec; }},
      {"s_xor", [](LaneMask a, LaneMask exec) { return a ^ exec; }},
      {"s_nand", [](LaneMask a, LaneMask exec) { return ~(a & exec); }},
      {"s_nor", [](LaneMask a, LaneMask exec) { return ~(a | exec); }},
      {"s_xnor", [](LaneMask a, LaneMask exec) { return ~(a ^ exec); }},
      {"s_and_not0", [](LaneMask a, LaneMask exec) { return ~a & exec; }},
      {"s_or_not0", [](LaneMask a, LaneMask exec) { return ~a | exec; }},
      {"s_and_not1", [](LaneMask a, LaneMask exec) { return a & ~exec; }},
      {"s_or_not1", [](LaneMask a, LaneMask exec) { return a | ~exec; }},
  };
  for (const auto& [stem, combine] : kUpdates) {
    table.add(spell(stem, "_saveexec_b32"), [combine](Statement& statement) -> Action {
      const Operand saved = statement.destination(), source = statement.source();
      return [=](Wave& wave) {
        const LaneMask old = wave.exec();
        wave.sgpr[kExec] = combine(wave.readScalar(source), old);
        wave.sgpr[kScc] = wave.exec() != 0;
        wave.writeScalar(saved, old);
      };
    });
  }
}

}  // namespace

void addScalarAlu(Opcodes& table) {
  addScalarArithmetic(table);
  addScalarBits<uint32_t>(table, "32");
  addScalarBits<uint64_t>(table, "64");
  addScalarOrdering<int32_t, int16_t>(table, "_i32");
  addScalarOrdering<uint32_t, uint16_t>(table, "_u32");
  addExecUpdates(table);
}

}  // namespace rdna
