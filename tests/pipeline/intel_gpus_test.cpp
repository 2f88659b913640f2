#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

using testing::ElementsAre;

// For each barrier, whether it orders global memory.
std::vector<bool> fencesIn(const std::string& body, const char* target = "dg2") {
  const ir::Function kernel = translate(kernelWith(".shared .u32 cell; mad.wide.u32 %d0, %t, 4, %out;" + body), target);
  std::vector<bool> fences;
  for (ir::Value instruction : kernel.instructions()) {
    if (instruction->op == ir::Op::Barrier) fences.push_back(instruction->access.space == ir::Space::Global);
  }
  return fences;
}

const std::string kBarrier = "bar.sync 0;", kWrite = "st.global.u32 [%d0], %t;";
const std::string kRead = "ld.global.u32 %r0, [%d0+4]; st.shared.u32 [cell], %r0;";

TEST(BarrierFences, StayOnlyBetweenAccessesThatConflict) {
  EXPECT_THAT(fencesIn(kWrite + kBarrier + kRead), ElementsAre(true));
  EXPECT_THAT(fencesIn(kRead + kBarrier + kWrite), ElementsAre(true));
  EXPECT_THAT(fencesIn(kWrite + kBarrier + kWrite), ElementsAre(true));
  EXPECT_THAT(fencesIn(kRead + kBarrier + kRead), ElementsAre(false));
  EXPECT_THAT(fencesIn(kBarrier + kWrite + kBarrier), ElementsAre(false, false));
  EXPECT_THAT(fencesIn(kBarrier, "gfx1100"), ElementsAre(true));
}

TEST(BarrierFences, StayOnTheLastBarrierOfEachWay) {
  EXPECT_THAT(fencesIn(kWrite + kBarrier + kBarrier + kRead), ElementsAre(false, true));
  EXPECT_THAT(fencesIn(kWrite + kBarrier + "setp.eq.u32 %p0, %n, 0; @%p0 bar.sync 0;" + kRead),
              ElementsAre(true, true));
  EXPECT_THAT(fencesIn("again:" + kRead + kBarrier + kWrite + kBarrier +
                       "sub.u32 %n, %n, 1; setp.ne.u32 %p0, %n, 0; @%p0 bra again;"),
              ElementsAre(true, true));
}

TEST(BarrierFences, PassOnWhatOtherBlocksSignal) {
  EXPECT_THAT(fencesIn("ld.volatile.global.u32 %r0, [%out]; st.shared.u32 [cell], %r0;" + kBarrier + kRead),
              ElementsAre(true));
  EXPECT_THAT(fencesIn(kWrite + kBarrier + "membar.gl;"), ElementsAre(true));
}

std::string loopOverPointer(const std::string& alsoInLoop) {
  return irOf(kernelWith(format(R"(mad.wide.u32 %d0, %t, 4, %out;
      again: ld.global.u32 %r0, [%d0+-8]; st.global.u32 [%d0+4], %r0; {} add.u64 %d0, %d0, 512;
      setp.ne.u32 %p0, %r0, 0; @%p0 bra again;)",
                                alsoInLoop)),
              "dg2");
}

TEST(LoopPointers, MoveToTheirLowestAccessUnlessTheirValueIsNeeded) {
  EXPECT_THAT(loopOverPointer(""), AllOf(HasSubstr("Load.global %"), HasSubstr("Store.global.offset=12 ")));
  EXPECT_THAT(loopOverPointer("st.global.u64 [%out], %d0;"), HasSubstr("Load.global.offset=-8 "));
}

// Makes so many values, and uses each once at the start and once at the end. The code calls the value %v.
std::string longLives(unsigned count, const std::string& make, const std::string& use, const char* between = "") {
  std::string start = ".reg .b32 %v, %kept<99>;", end = between;
  for (unsigned i = 0; i < count; ++i) {
    start += format("mov.u32 %r8, {0}; {1} mov.u32 %kept{0}, %v; {2}", i, make, use);
    end += format("mov.u32 %v, %kept{}; {}", i, use);
  }
  for (unsigned i = 0; i < 80; ++i) start += "red.global.add.u32 [%out], 1;";
  return start + end;
}

TEST(Registers, IndicesAreRematerialisedOnlyWhereTheyWouldSpill) {
  const char *make = "xor.b32 %v, %t, %r8;", *use = "red.global.add.u32 [%out], %v;";
  EXPECT_THAT(irOf(kernelWith(longLives(20, make, use)), "dg2"), HasSubstr("OpaqueZero"));
  EXPECT_THAT(irOf(kernelWith(longLives(20, make, use)), "pvc"), Not(HasSubstr("OpaqueZero")));
  EXPECT_THAT(irOf(kernelWith(longLives(20, make, use, "again:") + "sub.u32 %n, %n, 1; setp.ne.u32 %p0, %n, 0;" +
                              "@%p0 bra again;"),
                   "dg2"),
              Not(HasSubstr("OpaqueZero")));
}

TEST(Registers, SumsAreHiddenOnlyIfThatMakesThemFit) {
  auto irWith = [](unsigned sums) {
    const char* make = "ld.volatile.global.u32 %r0, [%out]; add.u32 %v, %r0, %t;";
    return irOf(kernelWith(longLives(sums, make, "add.u32 %r1, %v, %t; red.global.add.u32 [%out], %r1;")), "dg2");
  };
  EXPECT_THAT(irWith(8), Not(HasSubstr("OpaqueZero")));
  EXPECT_THAT(irWith(18), HasSubstr("OpaqueZero"));
  EXPECT_THAT(irWith(40), Not(HasSubstr("OpaqueZero")));
}

}  // namespace
}  // namespace ferry::frontend
