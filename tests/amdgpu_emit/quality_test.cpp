// What the machine code of a PTX kernel must look like. The conformance suites check what it computes.
#include <gtest/gtest.h>

#include "tests/amdgpu_emit/from_ptx.h"

namespace ferry::amdgpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

int occurrences(std::string_view text, std::string_view word) {
  int count = 0;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST(Quality, LaunchBoundsReachTheCodeObject) {
  EXPECT_THAT(assemblyOf({.directives = ".maxntid 64, 2, 1"}), HasSubstr(".max_flat_workgroup_size: 128"));
  EXPECT_THAT(assemblyOf({.directives = ".reqntid 32, 3"}), HasSubstr(".max_flat_workgroup_size: 96"));
}

TEST(Quality, UniformInvariantLoadsAreScalarEvenAfterAStore) {
  auto vectorLoads = [](std::string_view load) {
    std::string body = format("st.global.b32 [%own+4], %n; {} add.u32 %r0, %r0, %r1;", load);
    return occurrences(assemblyOf({.body = body, .globals = ".const .u32 table[4];"}), "global_load");
  };
  EXPECT_EQ(vectorLoads("ld.global.b32 %r1, [%at+4];"), 2);
  EXPECT_EQ(vectorLoads("ld.global.nc.b32 %r1, [%at+4];"), 1);
  EXPECT_EQ(vectorLoads("ld.global.nc.cg.b32 %r1, [%at+4];"), 1);
  EXPECT_EQ(vectorLoads("ld.const.b32 %r1, [table+4];"), 1);
}

TEST(Quality, SmallLocalArraysStayInRegisters) {
  std::string assembly = assemblyOf({.body = R"(
      .local .align 16 .b8 frame[16];
      st.local.v4.b32 [frame], {%r0, %r1, %r2, %r3};
      mov.u64 %d, frame; mad.wide.s32 %d, %r1, -4, %d;
      ld.local.b32 %r0, [%d+12];)"});
  EXPECT_THAT(assembly, HasSubstr(".private_segment_fixed_size: 0"));
}

TEST(Quality, SoDoSeveralSmallArraysInOneFrame) {
  auto assemblyWithIndexMask = [](unsigned mask) {
    return assemblyOf({.body = format(R"(
        .local .align 16 .b8 frame[128];
        and.b32 %r4, %r1, {}; mov.u64 %d, frame; mad.wide.u32 %d, %r4, 4, %d; st.local.b32 [%d], %r0;
        and.b32 %r4, %r2, 15; mov.u64 %d, frame; mad.wide.u32 %d, %r4, 1, %d; st.local.b8 [%d+64], %r3;
        ld.local.b32 %r0, [frame+8]; ld.local.b32 %r1, [frame+68]; add.u32 %r0, %r0, %r1;)",
                                      mask)});
  };
  EXPECT_THAT(assemblyWithIndexMask(15), Not(HasSubstr("scratch_")));
  EXPECT_LT(occurrences(assemblyWithIndexMask(31), "v_cndmask"), 16);  // Memory is cheaper than so many choices.
}

TEST(Quality, ARolledLoopIsUnrolledOnlyIfItsCountIsKnown) {
  auto copiesOfBody = [](std::string_view count) {
    const std::string body = format(R"(mov.u32 %r4, {}; again: .pragma "nounroll"; popc.b32 %r1, %r0;
        mul.lo.u32 %r0, %r0, %r1; {{ .reg .pred %q; sub.u32 %r4, %r4, 1; setp.ne.u32 %q, %r4, 0; @%q bra again; }})",
                                    count);
    return occurrences(assemblyOf({.body = body}), "v_bcnt");
  };
  EXPECT_EQ(copiesOfBody("%n"), 1);
  EXPECT_EQ(copiesOfBody("6"), 6);
}

// RDNA3 does not interlock there, and the simulator would not notice.
TEST(Quality, AConversionWaitsForATranscendental) {
  for (const char* type : {"s32", "u32"}) {
    std::string assembly = assemblyOf({.body = format("ex2.approx.ftz.f32 %r0, %r0; cvt.rzi.{}.f32 %r0, %r0;", type)});
    size_t from = assembly.find("v_exp_f32");
    EXPECT_THAT(assembly.substr(from, assembly.find("v_cvt_") - from), HasSubstr("s_waitcnt_depctr"));
    EXPECT_THAT(assembly, Not(HasSubstr("v_cmp")));
  }
}

// Any global address may be in pinned or managed memory.
TEST(Quality, AtomicsThatPcieLacksAreLoops) {
  for (const char* operation : {"min.s32", "max.u32", "and.b32", "or.b32", "xor.b32", "inc.u32", "add.f32"}) {
    for (const auto& [architecture, scope] : {std::pair("gfx1030", "gpu"), {"gfx1100", "gpu"}, {"gfx1201", "sys"}}) {
      const std::string assembly =
          assemblyOf({.body = format("atom.global.{}.{} %r0, [%own], %r1;", scope, operation)}, architecture);
      EXPECT_THAT(assembly, HasSubstr("global_atomic_cmpswap"));
      EXPECT_EQ(occurrences(assembly, "_atomic_"), occurrences(assembly, "_atomic_cmpswap")) << assembly;
    }
  }
}

TEST(Quality, Rdna4AddsFloatsAtomicallyInOneInstruction) {
  EXPECT_THAT(assemblyOf({.body = "atom.global.add.f32 %r0, [%own], %r1;"}, "gfx1201"),
              HasSubstr("global_atomic_add_f32"));
}

TEST(Quality, TheRoundingInExpfNeedsNoComparison) {
  std::string body = "cvt.sat.f32.f32 %r0, %r0; fma.rm.f32 %r0, %r0, 0f437C0000, 0f4B400001;";
  EXPECT_THAT(assemblyOf({.body = body}), Not(HasSubstr("v_cmp")));
}

TEST(Quality, FixedShufflesAvoidTheCrossbar) {
  auto shuffle = [](std::string_view mode, std::string_view lane, std::string_view bounds = "31") {
    return assemblyOf({.body = format("shfl.sync.{}.b32 %r0, %r0, {}, {}, -1;", mode, lane, bounds)});
  };
  EXPECT_THAT(shuffle("bfly", "1"), HasSubstr("quad_perm:[1,0,3,2]"));
  EXPECT_THAT(shuffle("bfly", "8"), HasSubstr("row_xmask:8"));
  EXPECT_THAT(shuffle("bfly", "16"), HasSubstr("v_permlanex16"));
  EXPECT_THAT(shuffle("idx", "5"), HasSubstr("v_readlane"));
  EXPECT_THAT(shuffle("down", "3", "0x101f"), HasSubstr("v_permlane16"));
  EXPECT_THAT(shuffle("down", "3"), HasSubstr("ds_bpermute"));
  EXPECT_THAT(shuffle("idx", "%thread"), Not(HasSubstr("ds_bpermute")));
  EXPECT_THAT(shuffle("bfly", "%r1"), HasSubstr("ds_bpermute"));
}

TEST(Quality, HelpersBecomeSingleInstructions) {
  Source source{.body = R"(
      dp4a.s32.s32 %r0, %r0, %r1, %r2; prmt.b32 %r0, %r0, %r1, 0x7250; brev.b32 %r0, %r0;
      ex2.approx.ftz.f32 %r0, %r0; sin.approx.f32 %r0, %r0;)"};
  EXPECT_THAT(assemblyOf(source), AllOf(HasSubstr("v_dot4_i32_iu8"), HasSubstr("v_perm_b32"), HasSubstr("v_bfrev"),
                                        HasSubstr("v_exp_f32"), HasSubstr("v_sin_f32"), Not(HasSubstr("v_cmp"))));
  EXPECT_THAT(assemblyOf(source, "gfx1030"), HasSubstr("v_dot4"));
  EXPECT_THAT(assemblyOf(source, "gfx1010"), Not(HasSubstr("v_dot4")));
}

TEST(Quality, ALoopOfProductsStaysInTheMatrixUnit) {
  Source source{.body = R"(
      ld.global.v4.b32 {%r8, %r9, %r10, %r11}, [%own+16]; ld.global.v4.b32 {%r12, %r13, %r14, %r15}, [%own+32];
      AGAIN: .pragma "nounroll";
      ld.global.v4.b32 {%r4, %r5, %r6, %r7}, [%own+48]; add.u64 %own, %own, 4096;
      mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r8, %r9, %r10, %r11}, {%r0, %r1, %r2, %r3}, {%r4, %r5},
          {%r8, %r9, %r10, %r11};
      mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r12, %r13, %r14, %r15}, {%r0, %r1, %r2, %r3}, {%r6, %r7},
          {%r12, %r13, %r14, %r15};
      sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra AGAIN;
      st.global.v4.b32 [%own+16], {%r8, %r9, %r10, %r11}; st.global.v4.b32 [%own+32], {%r12, %r13, %r14, %r15};)"};
  for (const char* architecture : {"gfx1100", "gfx1201"}) {
    std::string assembly = assemblyOf(source, architecture);
    size_t begin = assembly.find("Loop Header");
    ASSERT_NE(begin, std::string::npos) << assembly;
    std::string loop = assembly.substr(begin, assembly.find("s_cbranch", begin) - begin);
    EXPECT_EQ(occurrences(loop, "v_wmma_f32_16x16x16_f16"), 1) << assembly;
    EXPECT_EQ(occurrences(loop, "row_xmask"), 4) << "only B's four words are converted in\n" << loop;
  }
  EXPECT_THAT(assemblyOf(source, "gfx1030"), Not(HasSubstr("v_wmma")));
}

TEST(Quality, ALoadStaysAboveTheBarrierThoughOnlyALaterBlockUsesIt) {
  const Source source{.body = R"(
      mov.u32 %r4, words; mad.lo.u32 %r4, %thread, 4, %r4; xor.b32 %r5, %r4, 128;
      st.shared.b32 [%r4], %r0; bar.sync 0;
      ld.shared.b32 %r6, [%r5]; bar.sync 0;
      setp.eq.u32 %p, %n, 0; @%p bra SKIP;
      st.global.b32 [%own+16], %r6;
      SKIP: st.shared.b32 [%r4], %r1; bar.sync 0; ld.shared.b32 %r0, [%r5+4];)",
                      .globals = ".shared .align 256 .b32 words[128];"};
  for (const char* architecture : {"gfx1030", "gfx1100", "gfx1201"}) {
    const std::string assembly = assemblyOf(source, architecture);
    const size_t load = std::min(assembly.find("ds_load_b32"), assembly.find("ds_read_b32"));
    EXPECT_LT(load, assembly.find("s_cbranch")) << assembly;
  }
}

}  // namespace
}  // namespace ferry::amdgpu
