// From PTX to assembly: a cross-lane instruction runs with all its lanes active, however few of them use its result.
#include <gtest/gtest.h>

#include <regex>

#include "tests/amdgpu_emit/from_ptx.h"

namespace ferry::amdgpu {
namespace {

const std::regex kCrossLane(R"(\t(v_\w+_dpp|v_permlane|v_readlane|ds_bpermute|ds_swizzle|v_wmma))");
const std::regex kWritesExec(R"(\t(s_\w+_saveexec|v_cmpx|s_\w+ exec_lo,))");

class CrossLane : public testing::TestWithParam<const char*> {
 protected:
  // All lanes run `collective`, and then only some of them run `use`: once in a branch, and once in a loop.
  void expectRunByAllLanes(std::string_view collective, std::string_view use,
                           const std::regex& instruction = kCrossLane) {
    for (std::string_view again : {"", "ld.volatile.global.b32 %r15, [%own]; setp.ne.u32 %p, %r15, 0; @%p bra USE;"}) {
      const std::string body = format(R"(
          .reg .b32 %v<32>; .reg .pred %q;
          {}
          and.b32 %r15, %thread, 7; setp.ne.u32 %p, %r15, 0; @%p bra DONE;
          USE: {} {}
          DONE: mov.b32 %r0, %n;)",
                                      collective, use, again);
      const std::string assembly = assemblyOf({.body = body}, GetParam());
      std::smatch divergence;
      ASSERT_TRUE(std::regex_search(assembly, divergence, kWritesExec)) << assembly;
      EXPECT_TRUE(std::regex_search(divergence.prefix().str(), instruction)) << assembly;
      EXPECT_FALSE(std::regex_search(divergence.suffix().str(), instruction)) << assembly;
    }
  }
};

// The addition invites LLVM to fold a DPP move into it.
std::string addAndStore(unsigned index) {
  return format("add.u32 %r4, %v{}, %r1; st.volatile.global.b32 [%own+{}], %r4;", index, 4 * index);
}

TEST_P(CrossLane, EveryFixedShuffle) {
  for (std::string_view mode : {"idx", "bfly", "up", "down"}) {
    for (unsigned width = 2; width <= abi::kWarpSize; width *= 2) {
      SCOPED_TRACE(format("{} of width {}", mode, width));
      const unsigned bounds = (abi::kWarpSize - width) << 8 | (mode == "up" ? 0 : abi::kWarpSize - 1);
      std::string shuffles, uses;
      for (unsigned lane = 0; lane < abi::kWarpSize; ++lane) {
        shuffles += format("shfl.sync.{}.b32 %v{}, %r0, {}, {}, -1;", mode, lane, lane, bounds);
        uses += addAndStore(lane);
      }
      expectRunByAllLanes(shuffles, uses);
    }
  }
}

TEST_P(CrossLane, AShuffleFromAComputedLane) {
  expectRunByAllLanes("shfl.sync.idx.b32 %v0, %r0, %r2, 31, -1;", addAndStore(0));
}

TEST_P(CrossLane, TheLastStepOfAButterflySum) {
  std::string steps;
  for (unsigned distance = 1; distance < abi::kWarpSize; distance *= 2) {
    steps += format("shfl.sync.bfly.b32 %v0, %r0, {}, 31, -1; add.u32 %r0, %r0, %v0;", distance);
  }
  expectRunByAllLanes(steps, "st.volatile.global.b32 [%own+4], %r0;");
}

TEST_P(CrossLane, ABallot) {
  expectRunByAllLanes("setp.eq.u32 %q, %r0, 0x12345; vote.sync.ballot.b32 %v0, %q, -1;", addAndStore(0),
                      std::regex(R"(\tv_cmp_.*0x12345)"));
}

// RDNA 2 has no WMMA, and multiplies with shuffles.
TEST_P(CrossLane, AMatrixProduct) {
  expectRunByAllLanes(R"(
      ld.global.v4.b32 {%r8, %r9, %r10, %r11}, [%own+16];
      mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%v0, %v1, %v2, %v3}, {%r0, %r1, %r2, %r3}, {%r8, %r9},
          {%r10, %r11, %r10, %r11};)",
                      addAndStore(0) + addAndStore(1) + addAndStore(2) + addAndStore(3));
}

INSTANTIATE_TEST_SUITE_P(Rdna, CrossLane, testing::Values("gfx1030", "gfx1100", "gfx1201"),
                         [](const auto& architecture) { return architecture.param; });

}  // namespace
}  // namespace ferry::amdgpu
