// Control flow, and corners of addressing and arithmetic, that the recorded suites do not reach.
#include <array>
#include <bit>
#include <cmath>

#include "tests/execution/fixture.h"

namespace {

using Control = Execution;

const std::string kSumTo = R"(.func (.reg .b32 %sum) sum(.reg .b32 %x) { .reg .pred %p; .reg .b32 %y;
    mov.u32 %sum, 0; setp.eq.u32 %p, %x, 0; @%p ret; sub.u32 %y, %x, 1; call (%y), sum, (%y); mad.lo.u32 %sum, %y, 3, %x; })";

uint32_t sumTo(uint32_t x) { return x ? 3 * sumTo(x - 1) + x : 0; }

TEST_F(Control, TheStackLimitDecidesHowDeepRecursionGoes) {
  const std::string ptx = moduleWith("add.u32 %r0, %n, %t; call (%v), sum, (%r0);", kSumTo);
  ASSERT_EQ(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 16384), CUDA_SUCCESS);
  EXPECT_EQ(run(ptx, 32, 400), each(32, [](uint32_t t) { return sumTo(400 + t); }));
  EXPECT_NE(launch(ptx, 32, 100'000), CUDA_SUCCESS);
}

// Only some threads make each call, and values of three widths outlive it.
TEST_F(Control, EachOfManyRecursiveCallsKeepsItsOwnValues) {
  constexpr uint32_t kSteps = 12;
  const std::string step = R"({ .reg .b32 %depth; .reg .b64 %wide; .reg .pred %calls;
      mul.wide.u32 %wide, %v, 77777; and.b32 %depth, %v, 7; setp.gt.u32 %calls, %depth, 2;
      @%calls call (%v), sum, (%depth);
      shr.u64 %wide, %wide, 9; cvt.u32.u64 %r2, %wide; @%calls add.u32 %v, %v, %depth; xor.b32 %v, %v, %r2; })";
  std::string body = "mov.u32 %v, %t;";
  for (uint32_t i = 0; i < kSteps; ++i) body += step;
  EXPECT_EQ(run(moduleWith(body, kSumTo), 70), each(70, [](uint32_t v) {
              for (uint32_t i = 0; i < kSteps; ++i) {
                const uint32_t depth = v & 7;
                v = (depth > 2 ? sumTo(depth) + depth : v) ^ static_cast<uint32_t>(uint64_t{v} * 77777 >> 9);
              }
              return v;
            }));
}

TEST_F(Control, LanesThatCallFromDifferentBranchesDoNotSeeEachOther) {
  const std::string lanes = R"(.func (.reg .b32 %mask) lanes(.reg .b32 %x) { .reg .b32 %y;
      activemask.b32 %mask; call (%y), sum, (%x); call (%y), sum, (%y); add.u32 %mask, %mask, %y; })";
  std::string body = "and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 0;";
  for (int i = 0; i < 5; ++i) {
    body += R"({ @%p0 bra EVEN; call (%r3), lanes, (%n); or.b32 %v, %v, %r3; bra JOIN;
        EVEN: call (%r3), lanes, (0); or.b32 %v, %v, %r3; JOIN: bar.warp.sync -1; })";
  }
  EXPECT_EQ(run(moduleWith(body, kSumTo + lanes), 32), each(32, [](uint32_t t) { return 0x5555'5555U << t % 2; }));
}

TEST_F(Control, AFunctionTooLargeToCopyReturnsToEachCaller) {
  std::string large = ".func (.reg .b32 %y) large(.reg .b32 %x) { .reg .b32 %unused;\n";
  for (int i = 0; i < 20'000; ++i) large += "mov.u32 %unused, 0;\n";
  large += "mad.lo.u32 %y, %x, 5, 1; }";
  const std::string body = R"(call (%v), large, (%t); setp.lt.u32 %p0, %t, 7; @%p0 call (%v), large, (%v);
      call (%r2), large, (%n); add.u32 %v, %v, %r2;)";
  EXPECT_EQ(run(moduleWith(body, large), 40, 2),
            each(40, [](uint32_t t) { return (t < 7 ? 25 * t + 6 : 5 * t + 1) + 11; }));
}

// Each round, the threads that remain pass their value to the left. A loop's bound comes from memory.
TEST_F(Control, ThreadsPastABoundsCheckMeetAtBarriersInALoop) {
  const std::string body = R"(.shared .u32 words[128]; .shared .u32 rounds;
      setp.ge.u32 %p0, %r0, %n; @%p0 ret;
      mov.u32 %r2, words; mad.lo.u32 %r3, %t, 4, %r2; add.u32 %r4, %t, 1; rem.u32 %r4, %r4, 40; mad.lo.u32 %r4, %r4, 4, %r2;
      st.shared.u32 [rounds], 3; bar.sync 0; ld.shared.u32 %r5, [rounds]; mov.u32 %v, %t;
      NEXT: st.shared.u32 [%r3], %v; bar.sync 0; setp.lt.u32 %p1, %t, 40; @%p1 ld.shared.u32 %v, [%r4]; bar.sync 0;
      sub.u32 %r5, %r5, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra NEXT;
      vote.sync.ballot.b32 %r6, 1, -1; popc.b32 %r6, %r6; mad.lo.u32 %v, %r6, 1000, %v;)";
  // The first block is whole, the second has 45 threads, and the third has none.
  EXPECT_EQ(run(moduleWith(body), 128, 173, 3), each(384, [](uint32_t i) {
              uint32_t t = i % 128;
              return i >= 173 ? 0 : (i >= 160 ? 13'000 : 32'000) + (t < 40 ? (t + 3) % 40 : t);
            }));
}

TEST_F(Control, EachThreadWaitsForTheNextBetweenBarriers) {
  const std::string body = R"(.shared .u32 turn; st.shared.u32 [turn], 69; bar.sync 0;
      WAIT: ld.acquire.cta.shared.u32 %r2, [turn]; setp.ne.u32 %p0, %r2, %t; @%p0 bra WAIT;
      sub.u32 %r2, %t, 1; st.release.cta.shared.u32 [turn], %r2; mul.lo.u32 %v, %t, %t;)";
  EXPECT_EQ(run(moduleWith(body), 70), each(70, [](uint32_t t) { return t * t; }));
}

TEST_F(Control, LanesWaitForTheirOwnTeamAndNotForAnyShuffle) {
  const std::string body =
      R"(mov.u32 %v, %t; setp.lt.u32 %p0, %t, 16; selp.b32 %r2, 0xffff, 0xffff0000, %p0; @%p0 bra LOW;
      shfl.sync.bfly.b32 %v, %v, 16, 31, -1; bra END;
      LOW: shfl.sync.bfly.b32 %v, %v, 1, 31, %r2; shfl.sync.bfly.b32 %v, %v, 16, 31, -1;
      END:)";
  EXPECT_EQ(run(moduleWith(body), 32), each(32, [](uint32_t t) { return t < 16 ? t + 16 : (t - 16) ^ 1; }));
}

// The expected values are PTX's. An H100 (driver 580) does not finish a CUDA kernel of this shape.
TEST_F(Control, LanesMeetInTheArmThatHoldsALoopsOnlyExit) {
  const std::string body = R"(rem.u32 %r2, %t, 5; add.u32 %r2, %r2, 1; mov.u32 %r3, 0;
      STEP: add.u32 %r3, %r3, 1; rem.u32 %r5, %r3, %r2; setp.ne.u32 %p0, %r5, 0; @%p0 bra NEXT;
      shfl.sync.bfly.b32 %r6, %r3, 1, 31, -1; add.u32 %v, %v, %r6; setp.ne.u32 %p1, %n, 0; @%p1 bra END;
      NEXT: st.global.u32 [%out], %r3; bra STEP;
      END:)";
  EXPECT_EQ(run(moduleWith(body), 64, 1), each(64, [](uint32_t t) { return 1 + (t ^ 1) % 5; }));
}

TEST_F(Control, ACollectiveBetweenTwoTestsOfOneConditionSeesAllLanes) {
  auto between = [](const std::string& collective) {
    return moduleWith("setp.eq.u32 %p0, %t, %n; and.b32 %r2, %t, 1; @%p0 st.volatile.global.u32 [%out], 1;" +
                      collective + "@%p0 bra KEEP; ret; KEEP:");
  };
  auto atFirst = [](uint32_t value) { return each(32, [=](uint32_t t) { return t ? 0 : value; }); };
  EXPECT_EQ(run(between("match.any.sync.b32 %v, %r2, -1;"), 32), atFirst(0x55555555));
  EXPECT_EQ(run(between("redux.sync.add.u32 %v, %r2, -1;"), 32), atFirst(16));
  EXPECT_EQ(run(between("movmatrix.sync.aligned.m8n8.trans.b16 %v, %t;"), 32), atFirst(4 << 16));
}

TEST_F(Control, ATrapEndsTheThreadsThatWaitForIt) {
  const std::string body =
      R"(.shared .u32 flag; st.shared.u32 [flag], 0; bar.sync 0; setp.eq.u32 %p0, %t, %n; @%p0 trap;
      WAIT: ld.volatile.shared.u32 %r2, [flag]; setp.eq.u32 %p0, %r2, 0; @%p0 bra WAIT;)";
  EXPECT_EQ(launch(moduleWith(body), 64, 40), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(Control, ALoopWithNoExitNeedNotBeEntered) {
  EXPECT_EQ(run(moduleWith("setp.lt.u32 %p0, %t, %n; @%p0 bra END;\nEVER: bra EVER;\nEND: activemask.b32 %v;"), 32, 32),
            Words(32, ~0u));
}

TEST_F(Control, AShiftedThreadIndexKeepsItsScale) {
  const std::string body = "cvt.u64.u32 %d0, %t; shl.b64 %d0, %d0, 34; shr.s64 %d0, %d0, 32; cvt.u32.u64 %v, %d0;";
  EXPECT_EQ(run(moduleWith(body), 64), each(64, [](uint32_t t) { return 4 * t; }));
}

TEST_F(Control, APointerMayStepBelowItsLocalArray) {
  const std::string body = R"(.local .u32 a[8]; mov.u64 %d0, a; mad.wide.u32 %d1, %n, 4, %d0;
      DOWN: st.local.u32 [%d1], %t; add.u32 %v, %v, 1; add.s64 %d1, %d1, -4; setp.ge.u64 %p0, %d1, %d0; @%p0 bra DOWN;
      mov.u64 %d2, a[2]; ld.local.u32 %r2, [%d2]; add.u32 %v, %v, %r2;)";
  EXPECT_EQ(run(moduleWith(body), 32, 7), each(32, [](uint32_t t) { return 8 + t; }));
}

TEST_F(Control, ADifferenceOfSharedPointersIsANumber) {
  const std::string body =
      R"(.shared .u64 home; .shared .u32 s[8]; cvta.shared.u64 %d0, s; st.volatile.shared.u64 [home], %d0;
      ld.volatile.shared.u64 %d1, [home]; sub.s64 %d2, %d0, %d1; add.s64 %d2, %out, %d2; st.u32 [%d2], %t; ret;)";
  EXPECT_EQ(run(moduleWith(body), 32), each(32, [](uint32_t t) { return t; }));
}

TEST_F(Control, AKernelWithNoSharedMemoryMayAskAboutIt) {
  const std::string body = R"(isspacep.shared %p0, %out; cvta.to.shared.u64 %d0, %out;
      @%p0 st.shared.u32 [%d0], 1; @!%p0 mov.u32 %v, 2;)";
  EXPECT_EQ(run(moduleWith(body), 32), Words(32, 2));
}

TEST_F(Control, AWarpWaitsThroughSharedMemoryForALaterOne) {
  const std::string body =
      R"(.shared .u32 flag, copy; st.shared.u32 [flag], 0; bar.sync 0; setp.ge.u32 %p0, %t, 32; @%p0 bra SET;
      WAIT: setp.eq.u32 %p0, %t, 0; @%p0 ld.volatile.shared.u32 %r2, [flag]; @%p0 st.shared.u32 [copy], %r2; bar.warp.sync -1;
      ld.shared.u32 %v, [copy]; bar.warp.sync -1; setp.eq.u32 %p1, %v, 0; @%p1 bra WAIT; bra END;
      SET: st.volatile.shared.u32 [flag], 5; END:)";
  EXPECT_EQ(run(moduleWith(body), 64), each(64, [](uint32_t t) { return t < 32 ? 5 : 0; }));
}

TEST_F(Control, ANarrowQuotientMayBeWiderThanItsOperands) {
  const std::string body = "cvt.s32.s16 %r2, %n; not.b32 %r3, %t; cvt.s32.s8 %r3, %r3; div.s32 %v, %r2, %r3;";
  EXPECT_EQ(run(moduleWith(body), 32, 0x8000), each(32, [](uint32_t t) { return 32768 / (t + 1); }));
}

// The ISA leaves these two open. The values are an H200's.
TEST_F(Control, DivisionByZeroGivesAllOnes) {
  const std::string body = R"(div.u32 %r2, %t, %n; rem.u32 %r3, %t, %n; sub.s32 %r4, %t, 1; div.s32 %r4, %r4, %n;
      lop3.b32 %v, %r2, %r3, %r4, 0x80;)";
  EXPECT_EQ(run(moduleWith(body), 4), Words(4, ~0u));
}

TEST_F(Control, ABorrowIsTheInverseOfACarry) {
  EXPECT_EQ(run(moduleWith("sub.cc.u32 %r2, %t, 2; addc.u32 %v, %n, 10;"), 4), (Words{10, 10, 11, 11}));
  EXPECT_EQ(run(moduleWith("add.cc.u32 %r2, %t, -2; subc.u32 %v, 10, %n;"), 4), (Words{9, 9, 10, 10}));
}

TEST_F(Control, AnArrayParameterWithNoSizeTakesAnyBytesOrNone) {
  const std::string sum = R"(.func (.reg .b32 %sum) sum(.reg .b32 %count, .param .align 4 .b8 bytes[]) {
      .reg .pred %p; .reg .b32 %byte; .reg .b64 %at; mov.u32 %sum, 1; mov.u64 %at, bytes;
      NEXT: setp.eq.u32 %p, %count, 0; @%p ret; ld.local.u8 %byte, [%at]; mad.lo.u32 %sum, %sum, 3, %byte;
      add.u64 %at, %at, 1; sub.u32 %count, %count, 1; bra NEXT; })";
  const std::string body = R"(.param .align 4 .b8 some[11]; st.param.b32 [some], %t; st.param.b32 [some+4], 0;
      st.param.b16 [some+8], 0x0102; st.param.b8 [some+10], 4; call (%v), sum, (11, some);
      call (%r2), sum, (0); add.u32 %v, %v, %r2;)";
  EXPECT_EQ(run(moduleWith(body, sum), 32), each(32, [](uint32_t t) { return (3 + t) * 59049 + 18 + 3 + 4 + 1; }));
}

TEST_F(Control, LocalArraysOfEveryWidthAreIndexedSideBySide) {
  std::string body = ".local .align 16 .b8 frame[96]; mov.u64 %d0, frame;";
  for (int word = 0; word < 24; ++word) body += "st.local.u32 [frame+" + std::to_string(4 * word) + "], %t;";
  body += R"(and.b32 %r2, %t, 7; mad.wide.u32 %d1, %r2, 1, %d0; mad.wide.u32 %d2, %r2, 2, %d0;
      mad.wide.u32 %d3, %r2, 8, %d0; st.local.u8 [%d1+3], 0x55; st.local.u16 [%d2+14], 0x6677;
      st.local.u64 [%d3+32], 0x1111111122222222; bfe.u32 %r2, %t, 3, 1; mad.wide.u32 %d4, %r2, 16, %d0;
      ld.local.v4.u32 {%r3, %r4, %r5, %r6}, [%d4+48]; ld.local.u8 %r7, [%d1+4]; ld.local.u16 %r8, [%d2+12];
      mad.lo.u32 %v, %r3, 3, %r4; mad.lo.u32 %v, %v, 3, %r5; mad.lo.u32 %v, %v, 3, %r6; mad.lo.u32 %v, %v, 3, %r7;
      mad.lo.u32 %v, %v, 3, %r8;)";
  for (int word = 0; word < 8; ++word) {
    body += "ld.local.u32 %r2, [frame+" + std::to_string(4 * word) + "]; mad.lo.u32 %v, %v, 3, %r2;";
  }
  EXPECT_EQ(run(moduleWith(body), 32), each(32, [](uint32_t t) {
              std::array<uint32_t, 24> words{};
              words.fill(t);
              auto* bytes = reinterpret_cast<uint8_t*>(words.data());
              const size_t index = t & 7;
              bytes[3 + index] = 0x55;
              bytes[14 + 2 * index] = 0x77, bytes[15 + 2 * index] = 0x66;
              words[8 + 2 * index] = 0x22222222, words[9 + 2 * index] = 0x11111111;
              uint32_t sum = 0;
              for (uint32_t word = 0; word < 4; ++word) sum = 3 * sum + words[12 + (t & 8) / 2 + word];
              sum = 3 * (3 * sum + bytes[4 + index]) + bytes[12 + 2 * index] + 256 * bytes[13 + 2 * index];
              for (uint32_t word = 0; word < 8; ++word) sum = 3 * sum + words[word];
              return sum;
            }));
}

// Where f64 is emulated, so many take turns at one fma.
TEST_F(Control, Float64InALongRunIsExact) {
  constexpr unsigned kSteps = 58, kValues = 5;
  auto name = [](unsigned index) { return "%d" + std::to_string(index % kValues); };
  std::string body = "cvt.rn.f64.u32 %d0, %t; mov.f64 %d1, 0.3; mov.f64 %d2, -0.7; mov.f64 %d3, 0.1; mov.f64 %d4, 0.9;";
  for (unsigned step = 0; step < kSteps; ++step) {
    constexpr const char* kMnemonics[] = {"mul", "sub", "fma", "add"};
    body += std::string(kMnemonics[step % 4]) + ".rn.f64 " + name(step) + ", " + name(step) + ", " +
            (step % 4 == 0 ? "0.37" : name(step + 2)) + (step % 4 == 2 ? ", " + name(step + 4) + ";" : ";");
    body += "mov.b64 {%r2, %r3}, " + name(step + 1) + "; mad.lo.u32 %v, %v, 3, %r2; xor.b32 %v, %v, %r3;";
    if (step == 30) body += "min.f64 " + name(step) + ", " + name(step) + ", 1.3;";
  }
  EXPECT_EQ(run(moduleWith(body), 32), each(32, [](uint32_t t) {
              std::array<double, kValues> values{static_cast<double>(t), 0.3, -0.7, 0.1, 0.9};
              uint32_t hash = 0;
              for (unsigned step = 0; step < kSteps; ++step) {
                double &a = values[step % kValues], b = values[(step + 2) % kValues], c = values[(step + 4) % kValues];
                a = std::array{a * 0.37, a - b, std::fma(a, b, c), a + b}[step % 4];
                auto bits = std::bit_cast<uint64_t>(values[(step + 1) % kValues]);
                hash = (3 * hash + bits) ^ bits >> 32;
                if (step == 30) a = std::min(a, 1.3);
              }
              return hash;
            }));
}

// Each of the four products is far below the sum's last place, so only the rounding can move it.
TEST_F(Control, Float64MatricesRoundAsTheyAreTold) {
  auto lowWordWith = [&](const std::string& rounding) {
    return run(moduleWith("mov.f64 %d0, 1e-30; mov.f64 %d1, 1.0; mma.sync.aligned.m8n8k4.row.col" + rounding +
                          ".f64.f64.f64.f64 {%d2, %d3}, {%d0}, {%d1}, {%d1, %d1}; cvt.u32.u64 %v, %d2;"),
               32);
  };
  EXPECT_EQ(lowWordWith(".rn"), Words(32, 0));
  EXPECT_EQ(lowWordWith(".rp"), Words(32, 4));
}

TEST_F(Control, OldPtxShufflesAndVotesWithoutAMask) {
  const std::string body = R"(setp.lt.u32 %p0, %t, 8; @!%p0 ret; shfl.bfly.b32 %v, %t, 3, 31;
      setp.lt.u32 %p1, %t, 5; vote.ballot.b32 %r2, %p1; mad.lo.u32 %v, %r2, 256, %v;)";
  EXPECT_EQ(run(moduleWith(body, "", ".version 3.2\n.target sm_30"), 32),
            each(32, [](uint32_t t) { return t < 8 ? 0x1f00 + (t ^ 3) : 0; }));
}

}  // namespace
