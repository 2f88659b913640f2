#include <map>
#include <spirv/unified1/spirv.hpp11>

#include "spirv_emit/spirv_emit.h"
#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

spirv::Words validSpirv(const std::string& body, std::string_view target = "dg2", abi::Dim3 block = {128}) {
  const abi::Target facts = *abi::findTarget(target);
  spirv::Words words = spirv::link(spirv::emit(translate(kernelWith(body), target, block), facts), facts);
  spirv::validate(words);
  return words;
}

std::string spirvText(const std::string& body, std::string_view target = "dg2") {
  return spirv::disassemble(validSpirv(body, target));
}

// For each shift, whether its count has the type of its value. The validator does not mind if not.
std::vector<bool> shiftCountsMatch(const spirv::Words& words) {
  using enum spv::Op;
  constexpr size_t kHeaderWords = 5;
  std::map<uint32_t, uint32_t> types;
  std::vector<bool> result;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    auto op = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    if (op == OpConstant || op == OpLoad || (op >= OpConvertFToU && op <= OpBitCount))
      types[words[at + 2]] = words[at + 1];
    if (op >= OpShiftRightLogical && op <= OpShiftLeftLogical)
      result.push_back(types.at(words[at + 4]) == words[at + 1]);
  }
  return result;
}

TEST(Shifts, TheCountHasTheValuesWidth) {
  for (auto [bits, reg] : {std::pair{16, "%h0"}, {32, "%r0"}, {64, "%d0"}}) {
    for (const char* shift : {"shl.b", "shr.u", "shr.s"}) {
      for (const char* count : {"%n", "3", "200"}) {
        std::string body = format("ld.global.b{0} {1}, [%out]; {2}{0} {1}, {1}, {3}; st.global.b{0} [%out], {1};", bits,
                                  reg, shift, count);
        std::vector<bool> matches = shiftCountsMatch(validSpirv(body));
        EXPECT_THAT(matches, testing::Each(true)) << body;
        EXPECT_EQ(matches.empty(), count == std::string("200") && shift != std::string("shr.s")) << body;
      }
    }
  }
}

TEST(Shifts, TheCountIsClampedUnlessItsRangeIsKnown) {
  EXPECT_THAT(spirvText("shl.b32 %r0, %t, %n; st.global.u32 [%out], %r0;"), HasSubstr("OpSelect"));
  EXPECT_THAT(spirvText("and.b32 %r1, %n, 31; shl.b32 %r0, %t, %r1; st.global.u32 [%out], %r0;"),
              Not(HasSubstr("OpSelect")));
  EXPECT_THAT(spirvText("and.b32 %r1, %n, 32; shl.b32 %r0, %t, %r1; st.global.u32 [%out], %r0;"),
              HasSubstr("OpSelect"));
}

TEST(Spirv, ModesHoldWithAndWithoutHelpers) {
  for (const char* instruction : {"not.b32 %r0, %t;", "brev.b32 %r0, %t;"}) {
    EXPECT_THAT(spirvText(instruction + std::string("st.global.u32 [%out], %r0;")),
                AllOf(HasSubstr("SubgroupSize 32"), HasSubstr("ContractionOff"), HasSubstr("LocalSize 128 1 1")));
  }
}

TEST(Spirv, AsksForRowsOnTheCpuThatAreWarpsIfTheKernelDependsOnThem) {
  const std::string store = "mad.wide.s32 %d0, %t, 4, %out; st.global.u32 [%d0], %t;";
  auto textOf = [](const std::string& body, const char* target, abi::Dim3 block) {
    return spirv::disassemble(validSpirv(body, target, block));
  };
  EXPECT_THAT(textOf(store, "cpu", {16, 4, 2}), HasSubstr("LocalSize 16 8 1"));
  EXPECT_THAT(textOf(store, "dg2", {16, 4, 2}), HasSubstr("LocalSize 128 1 1"));
  EXPECT_THAT(textOf(store, "cpu", {8, 16}), AllOf(HasSubstr("LocalSize 8 16 1"), HasSubstr("SubgroupSize 8")));
  EXPECT_THAT(textOf(store, "cpu", {4, 32}), AllOf(HasSubstr("LocalSize 32 4 1"), HasSubstr("SubgroupSize 16")));
  EXPECT_THAT(textOf(store, "cpu", {128}), AllOf(HasSubstr("LocalSize 32 4 1"), HasSubstr("SubgroupSize 32")));
  EXPECT_THAT(textOf(store, "cpu", {10, 10}), HasSubstr("LocalSize 100 1 1"));
  for (std::string seesWarps : {"shfl.sync.bfly.b32 %t, %t, 16, 31, -1;", "st.volatile.global.u32 [%out], 1;"}) {
    EXPECT_THAT(textOf(seesWarps + store, "cpu", {16, 8}),
                AllOf(HasSubstr("LocalSize 32 4 1"), HasSubstr("SubgroupSize 32")));
  }
}

TEST(Spirv, OnlyALargeKernelForTheCpuHasCallsAndCuts) {
  auto scatters = [](unsigned count) {
    std::string body;
    for (unsigned i = 0; i < count; ++i)
      body += "mad.lo.u32 %t, %t, %t, %n; mad.wide.u32 %d0, %t, 4, %out; st.global.u32 [%d0], %t;";
    return body;
  };
  auto isWhole = AllOf(Not(HasSubstr("DontInline")), Not(HasSubstr("OpBranchConditional")));
  EXPECT_THAT(spirvText(scatters(200), "cpu"), AllOf(HasSubstr("DontInline"), HasSubstr("OpBranchConditional")));
  EXPECT_THAT(spirvText(scatters(20), "cpu"), isWhole);
  EXPECT_THAT(spirvText(scatters(200), "dg2"), isWhole);
}

TEST(Spirv, PassesNounrollOnToTheCompilersThatKnowIt) {
  const std::string loop = R"(again: .pragma "nounroll"; red.global.add.u32 [%out], 1; add.u32 %t, %t, 1;
      setp.lt.u32 %p0, %t, %n; @%p0 bra again;)";
  for (const char* target : {"cpu", "dg2", "gfx1100"})
    EXPECT_THAT(spirvText(loop, target), HasSubstr("OpLoopControlINTEL"));
  EXPECT_THAT(spirvText(loop, "spirv"), Not(HasSubstr("OpLoopControlINTEL")));
}

TEST(Spirv, OnlyIntelsGpusGetTheirOwnInstructions) {
  const std::string body = "dp4a.s32.s32 %r0, %t, %n, 0; shfl.sync.bfly.b32 %r0, %r0, 4, 31, -1; st.u32 [%out], %r0;";
  EXPECT_THAT(spirvText(body, "pvc"), AllOf(HasSubstr("OpSDot"), HasSubstr("OpGroupNonUniformShuffleXor")));
  EXPECT_THAT(spirvText(body, "spirv"), AllOf(Not(HasSubstr("OpExtension")), Not(HasSubstr("ShuffleXor"))));
}

TEST(Spirv, KeepsOnlyTheHelpersThatAreUsed) {
  EXPECT_THAT(spirvText("brev.b32 %r0, %t; st.global.u32 [%out], %r0;"),
              AllOf(HasSubstr("ferry_reverse_bits"), Not(HasSubstr("ferry_permute")), Not(HasSubstr("Float64")),
                    Not(HasSubstr("Generic"))));
}

TEST(Spirv, IsVersion13AndRepeatable) {
  const std::string body =
      "setp.lt.u32 %p0, %t, %n; @%p0 bar.sync 1, 64; redux.sync.add.u32 %r0, %t, -1; st.u32 [%out], %r0;";
  spirv::Words words = validSpirv(body);
  EXPECT_EQ(words.at(1), 0x10300);
  EXPECT_EQ(words, validSpirv(body));
}

}  // namespace
}  // namespace ferry::frontend
