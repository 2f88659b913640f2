#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Slots, KnownOffsetsBecomeValuesThroughCalls) {
  const std::string callee = ".func f(.param .b64 p) { .reg .b64 %q; ld.param.b64 %q, [p]; st.u16 [%q+6], 7; }\n";
  ir::Function kernel = translate(kernelWith(R"(
      .local .align 8 .b8 cell[8]; st.local.v2.u32 [cell], {%t, %n}; cvta.local.u64 %d0, cell;
      { .param .b64 argument; st.param.b64 [argument], %d0; call f, (argument); }
      ld.local.u64 %d1, [cell]; st.global.u64 [%out], %d1;)",
                                             callee));
  EXPECT_EQ(kernel.layout.localBytes, 0);
}

TEST(Slots, AnIndexedArrayStaysInMemory) {
  ir::Function kernel = translate(kernelWith(R"(
      .local .u32 indexed[8]; .local .u32 fixed; st.local.u32 [fixed], %n; ld.local.u32 %r0, [fixed];
      mov.u64 %d0, indexed; mad.wide.u32 %d0, %t, 4, %d0; st.local.u32 [%d0], %r0;)"));
  EXPECT_EQ(kernel.layout.localBytes, 32);
}

const std::string kSharedPointer = ".shared .u32 tile[128]; cvta.shared.u64 %d0, tile; mad.wide.u32 %d0, %t, 4, %d0;\n";

TEST(GenericAddresses, AreInferredWithoutABranch) {
  std::string ir = irOf(kernelWith(kSharedPointer + "ld.u32 %r0, [%d0]; ld.u64 %d1, [%out]; st.u32 [%d1], %r0;"));
  EXPECT_THAT(ir, AllOf(HasSubstr("Load.shared"), HasSubstr("Store.global"), Not(HasSubstr("Branch"))));
}

TEST(GenericAddresses, ALoadedOneIsTestedIfAWindowWasStored) {
  std::string ir = irOf(kernelWith(kSharedPointer + "st.u64 [%out], %d0; ld.u64 %d1, [%out+8]; st.u32 [%d1], 1;"));
  EXPECT_THAT(ir, AllOf(HasSubstr("Branch"), HasSubstr("Store.shared"), Not(HasSubstr("Store.local"))));
}

TEST(GenericAddresses, OneThatTravelsInHalvesIsTested) {
  std::string ir = irOf(kernelWith(kSharedPointer + R"(mov.b64 {%r0, %r1}, %d0;
      shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1; mov.b64 %d1, {%r0, %r1}; st.u32 [%d1], 1;)"));
  EXPECT_THAT(ir, AllOf(HasSubstr("Store.shared"), HasSubstr("Store.global")));
}

TEST(HiddenArguments, AKernelPaysOnlyForThoseItUses) {
  EXPECT_THAT(translate(kernelWith("mov.u32 %r0, %nctaid.x; mov.u32 %r1, %ntid.x; st.u32 [%out], %r1;")).layout.hidden,
              IsEmpty());
  abi::KernelLayout layout =
      translate(kernelWith("mov.u32 %r0, %nctaid.y; st.u32 [v], %r0;", ".global .u32 v;\n")).layout;
  EXPECT_THAT(layout.hidden, ElementsAre(abi::Hidden::GridY, abi::Hidden::Variables));
  EXPECT_EQ(layout.hiddenOffset, 16);
}

TEST(HiddenArguments, ALargeBlockGoesByAddress) {
  const std::string text = kHeader + ".entry k(.param .align 8 .b8 big[3000]) { ret; }";
  EXPECT_TRUE(translate(text, "dg2").layout.argumentsInMemory);
  EXPECT_FALSE(translate(text, "gfx1100").layout.argumentsInMemory);
}

TEST(Inlining, ADeepTreeOfCallsDoesNotExplode) {
  std::string functions = ".func f0(.reg .b64 p) { red.global.add.u32 [p], 1; }\n";
  for (int depth = 1; depth <= 24; ++depth)
    functions += format(".func f{0}(.reg .b64 p) {{ call f{1}, (p); call f{1}, (p); }}\n", depth, depth - 1);
  EXPECT_LT(translate(kernelWith("call f24, (%out);", functions)).instructionCount(), 1'000'000);
}

TEST(Inlining, DoesNotMultiplyALargeFrame) {
  const std::string callee = R"(.func f(.reg .b64 i) { .local .b8 buffer[16384]; .reg .b64 %q;
      mov.u64 %q, buffer; add.u64 %q, %q, i; st.local.u8 [%q], 1; })";
  std::string body;
  for (int site = 0; site < 40; ++site) body += "call f, (%out);";
  EXPECT_EQ(translate(kernelWith(body, callee)).layout.localBytes, 16384);
}

TEST(Loops, OneWhoseExitFoldsAwayIsGivenAnother) {
  EXPECT_THAT(irOf(kernelWith(R"(.shared .u32 s; setp.eq.u32 %p0, %n, 0; @%p0 bra EVER; st.global.u32 [%out], 1; ret;
      EVER: bar.sync 0; cvta.shared.u64 %d0, s; setp.ne.u64 %p1, %d0, 0; @%p1 bra EVER;)")),
              HasSubstr("ferry_opaque"));
}

}  // namespace
}  // namespace ferry::frontend
