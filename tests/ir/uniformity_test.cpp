#include "ir/analysis/uniformity.h"

#include <gtest/gtest.h>

#include "ir/text.h"
#include "ir/verifier.h"

namespace ferry::ir {
namespace {

using enum Divergence;

// Of the value %x, at the end of a kernel of 128 threads.
Divergence divergenceOf(const std::string& body) {
  const Function function = parse(R"(stage exiting
      block_shape 128 1 1
      entry:
        %p: i64 = Load.param i32 0
        %n: i32 = Load.param i32 8
        %t: i32 = LocalId.x
      )" + body + "\nStore.global %p, %x\nExit");
  verify(function);
  const ControlFlow control(function);
  for (Value each : function.instructions()) {
    if (each->op == Op::Store && each->block->successors.empty())
      return Uniformity(control).ofValue(each->operands[1], each->block->id);
  }
  throw std::logic_error("the store is gone");
}

TEST(Uniformity, FollowsTheBitsOfTheIndex) {
  EXPECT_EQ(divergenceOf("%x: i32 = Add %t, %n"), PerLane);
  EXPECT_EQ(divergenceOf("%x: i32 = LShr %t, i32 5"), PerWarp);
  EXPECT_EQ(divergenceOf("%x: i32 = LShr %t, i32 7"), Uniform);
  EXPECT_EQ(divergenceOf("%b: i32 = Mul %n, i32 64\n%i: i32 = Add %b, %t\n%x: i32 = LShr %i, i32 5"), PerWarp);
  EXPECT_EQ(divergenceOf("%i: i32 = Add %n, %t\n%x: i32 = LShr %i, i32 5"), PerLane);
}

TEST(Uniformity, APhiDivergesWithItsBranch) {
  const std::string join = "\nBranch %c, a, b\na:\nJump b\nb:\n%x: i32 = Phi [i32 0, entry], [i32 1, a]";
  EXPECT_EQ(divergenceOf("%c: bool = ULt %t, %n" + join), PerLane);
  EXPECT_EQ(divergenceOf("%c: bool = ULt %t, i32 64" + join), PerWarp);
  EXPECT_EQ(divergenceOf("%c: bool = ULt %n, i32 64" + join), Uniform);
}

TEST(Uniformity, ACountDivergesIfThreadsReachTheOnlyExitInDifferentIterations) {
  const std::string loop = R"(
        Jump loop
      loop:
        %x: i32 = Phi [i32 0, entry], [%one, test], [%two, again]
        %skips: bool = ULt %x, %limit
        Branch %skips, detour, other
      detour:
        %two: i32 = Add %x, i32 2
        %odd: bool = Eq %n, i32 1
        Branch %odd, aside, again
      aside:
        Jump again
      again:
        Jump loop
      other:
        %one: i32 = Add %x, i32 1
        %even: bool = Eq %n, i32 2
        Branch %even, beside, test
      beside:
        Jump test
      test:
        %more: bool = ULt %x, %n
        Branch %more, loop, end
      end:)";
  EXPECT_EQ(divergenceOf("%limit: i32 = Add %n, i32 1" + loop), Uniform);
  EXPECT_EQ(divergenceOf("%limit: i32 = Add %t, i32 1" + loop), PerLane);
}

TEST(Uniformity, ALoadDivergesFromALockUpToTheNextBarrier) {
  const std::string lock = R"(Jump spin
      spin:
        %old: i32 = Atomic.cas.global.relaxed.device %p, i32 1, i32 0
        %held: bool = Ne %old, i32 0
        Branch %held, spin, locked
      locked:
  )";
  EXPECT_EQ(divergenceOf("%x: i32 = Load.global %p"), Uniform);
  EXPECT_EQ(divergenceOf(lock + "%x: i32 = Load.global %p"), PerLane);
  EXPECT_EQ(divergenceOf(lock + "%x: i32 = Load.shared i32 0"), PerLane);
  EXPECT_EQ(divergenceOf(lock + "%x: i32 = Load.global.invariant %p"), Uniform);
  EXPECT_EQ(divergenceOf(lock + "Barrier\n%x: i32 = Load.global %p"), Uniform);
}

TEST(Uniformity, AShuffleOfOneValueDivergesIfLanesMayBeAbsent) {
  const std::string shuffle = "\n%lane: i32 = And %t, i32 30\n%x: i32 = Shuffle i32 -1, %n, %lane";
  const std::string leave = "\nBranch %c, on, out\nout:\nExit\non:";
  EXPECT_EQ(divergenceOf(shuffle), Uniform);
  EXPECT_EQ(divergenceOf("%c: bool = ULt %t, i32 64" + leave + shuffle), Uniform);
  EXPECT_EQ(divergenceOf("%c: bool = ULt %t, %n" + leave + shuffle), PerLane);
}

}  // namespace
}  // namespace ferry::ir
