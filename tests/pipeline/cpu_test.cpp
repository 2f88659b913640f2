#include <algorithm>

#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

std::string storeAt(const std::string& index, const char* sign) {
  return kernelWith(format("{} mad.wide.{}32 %d0, %r0, 4, %out; st.global.u32 [%d0+8], %n;", index, sign));
}

TEST(Strides, OfAnIndexAreFoundOnlyIfItCannotWrap) {
  for (const char* sign : {"s", "u"}) {
    EXPECT_THAT(irOf(storeAt("mad.lo.u32 %r0, %n, 128, %t;", sign)), HasSubstr("Store.global.stride=4 "));
    EXPECT_THAT(irOf(storeAt("add.u32 %r0, %n, %t;", sign)), HasSubstr("Store.global.offset=8 "));
  }
  EXPECT_THAT(irOf(storeAt("mov.u32 %r0, %t;", "s"), "dg2"), HasSubstr("Store.global.offset=8 "));
}

TEST(Strides, PassThroughTheLaneAndThroughLoops) {
  EXPECT_THAT(irOf(kernelWith(R"(and.b32 %r0, %t, 31; mad.wide.u32 %d0, %r0, 8, %out;
      again: st.global.v2.u32 [%d0], {%r0, %n}; add.u64 %d0, %d0, 256; add.u32 %r0, %r0, 32;
      setp.lt.u32 %p0, %r0, %n; @%p0 bra again;)")),
              AllOf(HasSubstr("Store.global.stride=8 "), Not(HasSubstr("Vector"))));
}

TEST(Strides, AreLostWhereALoopChangesThem) {
  EXPECT_THAT(irOf(kernelWith(R"(mov.u32 %r0, %t; again: mad.wide.s32 %d0, %r0, 4, %out; st.global.u32 [%d0], %n;
      add.u32 %r0, %r0, %t; setp.lt.u32 %p0, %r0, %n; @%p0 bra again;)")),
              HasSubstr("Store.global %"));
}

size_t loopsIn(const std::string& body, const char* target = "cpu") {
  const ir::Function kernel = translate(kernelWith(body), target);
  return std::ranges::count_if(kernel.blocks, [](const auto& block) {
    return std::ranges::any_of(block->predecessors, [&](ir::Block* from) { return from->id >= block->id; });
  });
}

std::string unrolledWithStep(unsigned stepBits) {
  return format(R"(sub.u32 %r0, %n, %t; shr.u32 %r0, %r0, {}; and.b32 %r1, %r0, 3;
      setp.eq.u32 %p0, %r1, 0; @%p0 bra even;
      odd: .pragma "nounroll"; red.global.add.u32 [%out], 1; add.u32 %r1, %r1, -1; setp.ne.u32 %p0, %r1, 0; @%p0 bra odd;
      even: red.global.add.u32 [%out], 4; sub.u32 %r0, %r0, 4; setp.ge.s32 %p0, %r0, 4; @%p0 bra even;)",
                stepBits);
}

TEST(Remainders, GroupTheLanesOnlyIfMostShareOne) {
  EXPECT_EQ(loopsIn(unrolledWithStep(7)), 3);
  EXPECT_EQ(loopsIn(unrolledWithStep(1)), 2);
  EXPECT_EQ(loopsIn(unrolledWithStep(7), "dg2"), 2);
}

TEST(SlowPaths, BecomeLoopsOnlyIfLanesDifferOnThem) {
  auto pathIf = [](const char* tested) {
    std::string body = format(R"(mov.u32 %r1, 1; setp.ne.u32 %p0, {}, 5; @%p0 bra done; shr.u32 %r0, %n, 1;
        again: .pragma "nounroll"; add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, %n; @%p0 bra again;)",
                              tested);
    for (int step = 0; step < 16; ++step) body += "mad.lo.u32 %r1, %r1, %r0, %t;";
    return body + "done: st.global.u32 [%out], %r1;";
  };
  EXPECT_EQ(loopsIn(pathIf("%t")), 2);
  EXPECT_EQ(loopsIn(pathIf("%n")), 1);
}

size_t countOf(ir::Op op, const std::string& body, abi::Dim3 block = {32, 4}) {
  const ir::Function kernel = translate(kernelWith(body), "cpu", block);
  return std::ranges::count(kernel.instructions(), op, &ir::Instruction::op);
}

TEST(BoundsChecks, GetACopyOfWhatTheyGuard) {
  auto copiesAfter = [](const std::string& check, const std::string& also = "") {
    const std::string body = check + "@%p0 ret; mad.wide.s32 %d0, %t, 4, %out; ld.global.u32 %r0, [%d0];" + also;
    return countOf(ir::Op::Popcount, body + "popc.b32 %r0, %r0; st.global.u32 [%d0], %r0;");
  };
  EXPECT_EQ(copiesAfter("setp.ge.s32 %p0, %t, %n;"), 2);
  EXPECT_EQ(copiesAfter("setp.ge.u32 %p0, %t, %n; setp.lt.or.s32 %p0, %t, 1, %p0;"), 2);
  EXPECT_EQ(copiesAfter("setp.eq.s32 %p0, %t, %n;"), 1);
  EXPECT_EQ(copiesAfter("mul.lo.u32 %r1, %t, %t; setp.ge.s32 %p0, %t, %r1; setp.ge.or.s32 %p0, %r1, %n, %p0;"), 1);
  EXPECT_EQ(copiesAfter("setp.ge.s32 %p0, %t, %n;", "activemask.b32 %r1; add.u32 %r0, %r0, %r1;"), 1);
}

TEST(VectorAccesses, StayWholeOnlyAsOneRunOfMemory) {
  auto storeEvery = [](unsigned bytes, const char* guard = "") {
    return irOf(
        kernelWith(format("setp.eq.u32 %p0, %t, %n; mad.wide.s32 %d0, %t, {}, %out;"
                          "{} st.global.v4.u32 [%d0], {{%t, %n, %n, %t}}; st.global.u32 [%out], 0;",
                          bytes, guard)));
  };
  EXPECT_THAT(storeEvery(16), HasSubstr("Vector"));
  EXPECT_THAT(storeEvery(32), Not(HasSubstr("Vector")));
  EXPECT_THAT(storeEvery(16, "@%p0"), Not(HasSubstr("Vector")));
}

TEST(Coordinates, NeedNoDivisionOnTheCpu) {
  EXPECT_THAT(irOf(kernelWith("mov.u32 %r0, %tid.y; st.global.v2.u32 [%out], {%t, %r0};"), "cpu", {24, 8}),
              AllOf(HasSubstr("Mul"), Not(HasSubstr("UDiv")), Not(HasSubstr("URem"))));
}

TEST(LocalArrays, AreUsedAsWordsOnIntel) {
  const std::string text =
      kernelWith(R"(.local .align 8 .b8 cells[64]; mov.u64 %d0, cells; mad.wide.u32 %d0, %n, 8, %d0;
      st.local.u64 [cells], %out; ld.local.f32 %f0, [%d0]; st.global.f32 [%out], %f0;)");
  EXPECT_THAT(irOf(text, "dg2"), AllOf(HasSubstr("i32 = Load.local"), HasSubstr("Store.local.offset=4")));
  EXPECT_THAT(irOf(text, "gfx1100"), HasSubstr("f32 = Load.local"));
}

TEST(ThreadInvariants, AreFolded) {
  const std::string text = kernelWith("sub.u32 %r0, 255, %t; shr.u32 %r0, %r0, 7; st.global.u32 [%out], %r0;");
  EXPECT_THAT(irOf(text, "dg2", {128}), Not(HasSubstr("LocalId")));
  EXPECT_THAT(irOf(text, "dg2", {129}), HasSubstr("LocalId"));
}

}  // namespace
}  // namespace ferry::frontend
