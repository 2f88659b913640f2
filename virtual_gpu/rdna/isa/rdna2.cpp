// Where RDNA 2's opcodes differ from RDNA 3's. Most differ only in name.
#include "virtual_gpu/rdna/isa/opcodes.h"
#include "virtual_gpu/rdna/isa/waits.h"

namespace rdna {
namespace {

// These follow global_, flat_, scratch_ or buffer_.
constexpr Renaming kOldTransfers[] = {
    {"load_ubyte", "load_u8"},
    {"load_sbyte", "load_i8"},
    {"load_ushort", "load_u16"},
    {"load_sshort", "load_i16"},
    {"load_dword", "load_b32"},
    {"load_dwordx2", "load_b64"},
    {"load_dwordx3", "load_b96"},
    {"load_dwordx4", "load_b128"},
    {"load_ubyte_d16", "load_d16_u8"},
    {"load_sbyte_d16", "load_d16_i8"},
    {"load_short_d16", "load_d16_b16"},
    {"load_ubyte_d16_hi", "load_d16_hi_u8"},
    {"load_sbyte_d16_hi", "load_d16_hi_i8"},
    {"load_short_d16_hi", "load_d16_hi_b16"},
    {"store_byte", "store_b8"},
    {"store_short", "store_b16"},
    {"store_dword", "store_b32"},
    {"store_dwordx2", "store_b64"},
    {"store_dwordx3", "store_b96"},
    {"store_dwordx4", "store_b128"},
    {"store_byte_d16_hi", "store_d16_hi_b8"},
    {"store_short_d16_hi", "store_d16_hi_b16"},
};

// These follow global_atomic_ or flat_atomic_, and lack their width.
constexpr Renaming kOldAtomics[] = {
    {"swap", "swap_b"}, {"cmpswap", "cmpswap_b"}, {"add", "add_u"},  {"sub", "sub_u"},  {"csub", "csub_u"},
    {"smin", "min_i"},  {"umin", "min_u"},        {"smax", "max_i"}, {"umax", "max_u"}, {"and", "and_b"},
    {"or", "or_b"},     {"xor", "xor_b"},         {"inc", "inc_u"},  {"dec", "dec_u"},  {"fcmpswap", "cmpswap_f"},
    {"fmin", "min_f"},  {"fmax", "max_f"},
};

// Each replaces the start of a name.
constexpr Renaming kOldStems[] = {
    {"ds_read_", "ds_load_"},         {"ds_read2_", "ds_load_2addr_"},   {"ds_read2st64_", "ds_load_2addr_stride64_"},
    {"ds_write_", "ds_store_"},       {"ds_write2_", "ds_store_2addr_"}, {"ds_write2st64_", "ds_store_2addr_stride64_"},
    {"ds_wrxchg_", "ds_storexchg_"},  {"s_andn1_", "s_and_not0_"},       {"s_andn2_", "s_and_not1_"},
    {"s_orn1_", "s_or_not0_"},        {"s_orn2_", "s_or_not1_"},         {"s_ff1_i32_b", "s_ctz_i32_b"},
    {"s_flbit_i32_b", "s_clz_i32_u"}, {"s_flbit_i32", "s_cls_i32"},      {"v_cmp_tru_f", "v_cmp_t_f"},
    {"v_cmpx_tru_f", "v_cmpx_t_f"},
};

constexpr Renaming kOldNames[] = {
    {"s_load_dword", "s_load_b32"},
    {"s_load_dwordx2", "s_load_b64"},
    {"s_load_dwordx4", "s_load_b128"},
    {"s_load_dwordx8", "s_load_b256"},
    {"s_load_dwordx16", "s_load_b512"},
    {"s_inst_prefetch", "s_set_inst_prefetch_distance"},
    {"v_cvt_flr_i32_f32", "v_cvt_floor_i32_f32"},
    {"v_cvt_rpi_i32_f32", "v_cvt_nearest_i32_f32"},
    {"v_cvt_pkrtz_f16_f32", "v_cvt_pk_rtz_f16_f32"},
    {"v_dot2c_f32_f16", "v_dot2acc_f32_f16"},
    {"v_ffbh_i32", "v_cls_i32"},
    {"v_ffbh_u32", "v_clz_i32_u32"},
    {"v_ffbl_b32", "v_ctz_i32_b32"},
    {"v_mul_legacy_f32", "v_mul_dx9_zero_f32"},
};

Action bindOldWait(Statement& statement) {
  const unsigned counts = statement.immediate();
  statement.ignoreRest();
  return waitForCounts(bitField(counts, 0, 4) | counts >> 14 << 4, bitField(counts, 8, 6));
}

template <uint64_t kHertz>
Action bindReadClock(Statement& statement) {
  statement.footprint().uses(kScalarMemoryPipe);
  return [to = statement.destination()](Wave& wave) {
    wave.writeScalar(to, clockTicks() / (kClockHertz / kHertz));
    wave.notePolling();
  };
}

}  // namespace

void addRdna2(Opcodes& table) {
  for (const auto& [name, original] : kOldTransfers) {
    for (const auto space : {"global_", "flat_", "scratch_", "buffer_"}) {
      table.alias(spell(space, name), spell(space, original));
    }
  }
  for (const auto& [name, original] : kOldAtomics) {
    for (const auto space : {"global_atomic_", "flat_atomic_"}) {
      table.alias(spell(space, name), spell(space, original, "32"));
      table.alias(spell(space, name, "_x2"), spell(space, original, "64"));
    }
  }
  for (const auto& [stem, original] : kOldStems) table.aliasAll(stem, original);
  for (const auto& [name, original] : kOldNames) table.alias(name, original);
  table.add("s_waitcnt", bindOldWait);
  // HIP sets the global wave sync's count before a cooperative launch. All that could read the count is refused.
  addWithoutOperands(table, {"ds_gws_init"}, [](Wave&) {});
  table.add("s_memtime", bindReadClock<kClockHertz>);
  table.add("s_memrealtime", bindReadClock<kRealTimeHertz>);
}

}  // namespace rdna
