// Which kernels need the resume loop. That it gives the right results is for the suites that run on a device.
#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

bool resumes(const std::string& body, std::string_view target = "cpu", abi::Dim3 block = {128}) {
  return irOf(kernelWith(body), target, block).find("ferry_opaque") != std::string::npos;
}

const std::string kStore = "st.global.u32 [%out], %t;\n";
const std::string kShuffle = "shfl.sync.bfly.b32 %r8, %t, 1, 31, -1; st.global.u32 [%out], %r8;\n";
const std::string kDivergent = "setp.lt.u32 %p0, %t, %n;\n";

TEST(Barriers, UniformOnesAreLeftAlone) {
  EXPECT_FALSE(resumes(kDivergent + "@%p0 " + kStore + "bar.sync 0;" + kStore));
  EXPECT_FALSE(resumes("mov.u32 %r0, %ctaid.x; setp.ge.u32 %p1, %r0, %n; @%p1 ret; bar.sync 3;" + kStore));
  EXPECT_FALSE(resumes("bar.sync 1, 128; bar.red.popc.u32 %r0, 0, %p0; st.u32 [%out], %r0;"));
}

// As nvcc unrolls: a main loop that may be skipped, then one for the remainder.
TEST(Barriers, ACounterStaysUniformPastDivergentWork) {
  EXPECT_FALSE(resumes(kDivergent + R"(mov.u32 %r0, 0; setp.lt.u32 %p1, %n, 4; @%p1 bra REST;
      MAIN: @%p0 st.global.u32 [%out], %r0; bar.sync 0; add.u32 %r0, %r0, 4; setp.lt.u32 %p1, %r0, %n; @%p1 bra MAIN;
      REST: @%p0 st.global.u32 [%out], %r0; bar.sync 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, %n; @%p1 bra REST;)"));
}

TEST(Barriers, ACountFromADivergentLoopIsNotUniform) {
  EXPECT_TRUE(resumes(R"(mov.u32 %r0, 0; AGAIN: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %t; @%p0 bra AGAIN;
      setp.lt.u32 %p1, %r0, %n; @%p1 bra ELSE; bar.sync 0; ELSE: barrier.sync 0;)" +
                      kStore));
}

const std::string kBarrierLoop =
    "mov.u32 %r0, 0;\nNEXT:" + kStore + "bar.sync 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, %n; @%p1 bra NEXT;";

TEST(Barriers, ABoundsCheckCostsAVoteWhereTheDeviceWouldWaitForIt) {
  const std::string body = kDivergent + "@!%p0 ret;" + kBarrierLoop;
  EXPECT_FALSE(resumes(body, "dg2"));
  EXPECT_THAT(irOf(kernelWith(body), "dg2"), HasSubstr("Load.shared"));
  EXPECT_THAT(irOf(kernelWith(body), "gfx1100"), Not(HasSubstr("Load.shared")));
}

TEST(Barriers, ATrapMattersOnlyWhereTheDeviceWouldWaitForIt) {
  const std::string body = kDivergent + "@!%p0 trap;" + kBarrierLoop;
  EXPECT_TRUE(resumes(body, "dg2"));
  EXPECT_FALSE(resumes(body, "gfx1100"));
}

TEST(Barriers, ALoopOnTheWayToATrapDoesNotCount) {
  const std::string report =
      "REPORT: st.global.u32 [8], %t; sub.u32 %t, %t, 1; setp.ne.u32 %p0, %t, 0; @%p0 bra REPORT;";
  EXPECT_FALSE(resumes(kDivergent + "@%p0 bra HOLDS;" + report + "trap; HOLDS:" + kBarrierLoop, "gfx1100"));
  EXPECT_TRUE(resumes(kDivergent + "@%p0 bra HOLDS;" + report + "exit; HOLDS:" + kBarrierLoop, "gfx1100"));
}

TEST(Barriers, CountedOnesAreScheduled) {
  EXPECT_THAT(irOf(kernelWith("bar.sync 1, 64;")), HasSubstr("ferry_barrier_round"));
}

std::string guardedShuffle(const std::string& test) { return test + "@!%p0 bra SKIP;" + kShuffle + "SKIP:" + kShuffle; }

TEST(Collectives, WholeWarpsMayBranchAroundThem) {
  EXPECT_FALSE(resumes(guardedShuffle("setp.lt.u32 %p0, %t, 32;")));
  EXPECT_FALSE(resumes(guardedShuffle(
      "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 128, %t; shr.u32 %r0, %r0, 5; setp.lt.u32 %p0, %r0, %n;")));
  const std::string byRow = guardedShuffle("mov.u32 %r0, %tid.y; setp.lt.u32 %p0, %r0, %n;");
  EXPECT_FALSE(resumes(byRow, "cpu", {32, 4}));
  EXPECT_TRUE(resumes(byRow, "cpu", {16, 4}));
}

TEST(Collectives, LanesThatCannotMeetOneElsewhereAreNoHazard) {
  EXPECT_FALSE(resumes(kDivergent + "@!%p0 bra ELSE;" + kShuffle + kShuffle + "ret; ELSE:" + kStore));
  EXPECT_FALSE(resumes(kDivergent + "@%p0 shfl.sync.bfly.b32 %r0, %t, 1, 31, 0xffff;" + kShuffle));
  EXPECT_FALSE(resumes(kDivergent + "@!%p0 bra SKIP;" + kShuffle + "SKIP: bar.sync 0;" + kShuffle));
  EXPECT_FALSE(resumes(kDivergent +
                       "@!%p0 bra SKIP; activemask.b32 %r1; shfl.sync.idx.b32 %r0, %t, 0, 31, %r1; SKIP:" + kShuffle));
}

TEST(Collectives, LanesThatCanAre) {
  EXPECT_TRUE(resumes(guardedShuffle(kDivergent)));
  EXPECT_TRUE(resumes("mov.u32 %r0, 0; NEXT: xor.b32 %r1, %r0, %t; setp.lt.u32 %p0, %r1, %n; @!%p0 bra SKIP;" +
                      kShuffle + "SKIP: add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, %n; @%p1 bra NEXT;"));
}

TEST(SpinLoops, ALockYields) {
  const std::string lock =
      "SPIN: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;" + kStore;
  EXPECT_TRUE(resumes(lock, "gfx1100"));
}

TEST(SpinLoops, AFlagSetUnderABranchIsFollowed) {
  EXPECT_TRUE(
      resumes(R"(mov.u32 %r1, 0; SPIN: atom.global.exch.b32 %r0, [%out], 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra TEST;
      mov.u32 %r1, 1; st.volatile.global.u32 [%out], 0; TEST: setp.eq.u32 %p1, %r1, 0; @%p1 bra SPIN;)",
              "gfx1100"));
}

TEST(SpinLoops, AWholeWarpThatWaitsYieldsOnlyWhereWarpsTakeTurns) {
  const std::string wait =
      "SPIN: ld.acquire.gpu.u32 %r0, [%out]; setp.eq.u32 %p0, %r0, 0; vote.sync.any.pred %p0, %p0, -1; @%p0 bra SPIN;" +
      kStore;
  EXPECT_TRUE(resumes(wait, "cpu"));
  EXPECT_FALSE(resumes(wait, "gfx1100"));
}

TEST(SpinLoops, OnlyTheFirstCollectiveAfterOneSuspends) {
  const std::string wait =
      "mad.wide.u32 %d0, %t, 4, %out; SPIN: ld.volatile.u32 %r0, [%d0]; setp.eq.u32 %p0, %r0, 0; @%p0 bra SPIN;";
  auto count = [](const std::string& body, ir::Op op) {
    ir::Function kernel = translate(kernelWith(body));
    return std::ranges::count(kernel.instructions(), op, &ir::Instruction::op);
  };
  // Those that suspend share two shuffles: one for the value, and one to tell whether its lane is at the same site.
  EXPECT_EQ(count(kShuffle + kShuffle + wait + kShuffle + kShuffle, ir::Op::Shuffle), 5);
  EXPECT_EQ(count(wait + kDivergent + "@!%p0 bra SKIP;" + kShuffle + kShuffle + "SKIP:" + kStore, ir::Op::Shuffle), 2);
}

TEST(SpinLoops, RetryingOrCountingIsNotWaiting) {
  EXPECT_FALSE(resumes(
      "atom.global.inc.u32 %r0, [%out], 9; atom.global.add.f64 %d0, [%out], 1.0; red.add.noftz.f16 [%out], %h0;"));
  EXPECT_FALSE(
      resumes(R"(NEXT: atom.global.exch.b32 %r0, [%out], 1; setp.eq.u32 %p0, %r0, 0; @%p0 st.global.u32 [%out+4], %t;
      add.u32 %t, %t, 128; setp.lt.u32 %p1, %t, %n; @%p1 bra NEXT;)"));
}

TEST(Barriers, AreFoundDivergentAfterThousandsOfValuesOfTheLocalId) {
  std::string body;
  for (int step = 0; step < 3000; ++step) body += "mad.lo.u32 %t, %t, %t, 3;";
  body +=
      "st.global.u32 [%out], %t; mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, 64; @%p0 bar.sync 0; st.global.u32 [%out], "
      "1;";
  EXPECT_TRUE(resumes(body, "cpu", {1024}));
}

}  // namespace
}  // namespace ferry::frontend
