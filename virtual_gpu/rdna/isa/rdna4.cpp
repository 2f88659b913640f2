// Where RDNA 4's opcodes differ from RDNA 3's, apart from the rows that the families hold under names of their own.
#include "virtual_gpu/rdna/isa/opcodes.h"

namespace rdna {
namespace {

constexpr Renaming kNewNames[] = {
    {"s_add_co_u32", "s_add_u32"},   {"s_sub_co_u32", "s_sub_u32"},         {"s_add_co_i32", "s_add_i32"},
    {"s_sub_co_i32", "s_sub_i32"},   {"s_add_co_ci_u32", "s_addc_u32"},     {"s_sub_co_ci_u32", "s_subb_u32"},
    {"s_addk_co_i32", "s_addk_i32"}, {"v_mad_co_u64_u32", "v_mad_u64_u32"}, {"v_mad_co_i64_i32", "v_mad_i64_i32"},
};

// The scalar ALU's floating point is the vector ALU's, for one lane.
void addScalarFloats(Opcodes& table) {
  const auto add = [&](std::string_view prefix, std::string_view stem, std::string_view type = "") {
    const VectorOpcode& opcode = table.vectorOpcode(spell("v_", stem, type));
    table.add(spell(prefix, stem, type), opcode.as(VectorOpcode::Form::Scalar, opcode.constant));
  };
  for (const auto type : {"_f16", "_f32"}) {
    for (const auto stem :
         {"add", "sub", "mul", "fmac", "min_num", "max_num", "minimum", "maximum", "ceil", "floor", "trunc", "rndne"}) {
      add("s_", stem, type);
    }
    for (const auto test : {"lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"}) {
      add("s_", spell("cmp_", test), type);
    }
    for (const auto stem : {"exp", "log", "rcp", "rsq", "sqrt"}) add("v_s_", stem, type);
  }
  for (const auto name : {"fmaak_f32", "fmamk_f32", "cvt_f32_i32", "cvt_f32_u32", "cvt_i32_f32", "cvt_u32_f32",
                          "cvt_f16_f32", "cvt_f32_f16", "cvt_pk_rtz_f16_f32"}) {
    add("s_", name);
  }
  table.add("s_cvt_hi_f32_f16", table.vectorOpcode("v_cvt_f32_f16").as(VectorOpcode::Form::ScalarOfHigh));
}

Action bindPrefetch(Statement& statement) {
  statement.footprint().unit = Footprint::Unit::ScalarMemory;
  while (statement.operandsLeft() != 0) statement.source();
  return [](Wave&) {};
}

}  // namespace

void addRdna4(Opcodes& table) {
  for (const auto& [name, original] : kNewNames) table.alias(name, original);
  table.alias("s_waitcnt", "s_wait_idle");  // Its operand is ignored.
  addScalarFloats(table);
  addRdna4Atomics(table);
  addRdna4Matrix(table);
  for (const auto kind : {"inst", "inst_pc_rel", "data", "data_pc_rel"}) {
    table.add(spell("s_prefetch_", kind), bindPrefetch);
  }
}

}  // namespace rdna
