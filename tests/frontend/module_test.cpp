#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(ModuleFacts, ParametersLieAtTheirAlignment) {
  const Module module(kHeader +
                      ".entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u16 c) .reqntid 8, 4 { ret; }");
  const abi::KernelFacts& kernel = module.facts().kernels.at(0);
  EXPECT_THAT(kernel.parameters, ElementsAre(FieldsAre(0, 1), FieldsAre(16, 20), FieldsAre(36, 2)));
  EXPECT_EQ(kernel.parameterBytes, 38);
  EXPECT_EQ(kernel.requiredThreads, (abi::Dim3{8, 4, 1}));
}

TEST(ModuleFacts, SharedMemoryCountsWhatTheKernelReaches) {
  const Module module(
      kernelWith(".shared .b8 own[3]; mov.u32 %r0, own; call f;",
                 ".shared .align 8 .b8 called[16], unused[1000];\n.func f() { st.shared.u8 [called], 1; }\n"));
  EXPECT_EQ(module.facts().kernels.at(0).sharedBytes, 19);
}

TEST(ModuleFacts, AnAddressInAnInitialiserIsARelocation) {
  const Module module(
      kHeader +
      ".global .u32 data[3] = {5, 6};\n.const .u16 c = 0x0102;\n.global .u64 p[] = {generic(data) + 8, c + 1};");
  const abi::ModuleFacts& facts = module.facts();
  EXPECT_THAT(facts.variables.at(0).initialBytes, ElementsAre(2, 1));
  EXPECT_EQ(facts.variables.at(1).offset, 4);
  EXPECT_THAT(facts.relocations, ElementsAre(FieldsAre(16, 12, 0, 8)));
  EXPECT_EQ(facts.variables.at(2).initialBytes.at(8), 1);
  EXPECT_EQ(facts.variableBytes, 32);
}

std::string storing(const std::string& linkage, int value) {
  return format("{} .func f(.reg .b64 p) {{ st.global.u32 [p], {}; }}\n", linkage, value);
}

TEST(Linking, AStrongDefinitionWinsAndAnInternalOneStaysHome) {
  const std::string caller = kernelWith("call f, (%out);", storing(".weak", 111));
  EXPECT_THAT(irOf(caller + kHeader + storing(".visible", 222)), HasSubstr("i32 222"));
  EXPECT_THAT(irOf(caller + kHeader + storing("", 222)), HasSubstr("i32 111"));
  EXPECT_THAT(loadError(caller + kHeader + storing(".visible", 1) + kHeader + storing(".visible", 2)).what(),
              HasSubstr("input 3:4:16: 'f' is defined twice"));
}

TEST(Linking, AnExternVariableIsDefinedOnlyInAModuleByItself) {
  const std::string user = kernelWith("st.global.u32 [cell], 1;", ".extern .global .u32 cell;\n");
  EXPECT_EQ(Module(user).facts().variables.at(0).name, "cell");
  EXPECT_THAT(loadError(user + kHeader).what(), HasSubstr("'cell' is used, but not defined"));
}

TEST(Linking, EachNameOfARangeIsLinkedByItself) {
  const Module module(kernelWith("st.global.u32 [g1], 1;", ".extern .global .u32 g1;\n") + kHeader +
                      ".visible .global .u32 g<2>;");
  ASSERT_EQ(module.facts().variables.size(), 2);
  EXPECT_EQ(module.facts().variables[1].name, "g1");
}

TEST(ModuleFacts, SharedMemoryIsDynamicOnlyIfItHasNoSize) {
  auto staticBytes = [](const std::string& declaration) {
    return Module(kernelWith("mov.u32 %r0, s;", declaration)).facts().kernels.at(0).sharedBytes;
  };
  EXPECT_EQ(staticBytes(".extern .shared .u32 s[4];"), 16);
  EXPECT_EQ(staticBytes(".extern .shared .u32 s[];"), 0);
}

TEST(ModuleFacts, TheOldestKernelsDeclareParametersInTheirBodies) {
  const Module module(".version 1.3\n.target sm_10\n.entry k { .param .u8 a; .reg .u32 r; .param .u64 b; }");
  EXPECT_THAT(module.facts().kernels.at(0).parameters, ElementsAre(FieldsAre(0, 1), FieldsAre(8, 8)));
}

std::string repeated(int count, const std::string& statement) {
  std::string text;
  while (count-- > 0) text += statement;
  return text;
}

// The kernel calls `outer` 30 times, which calls `inner` 30 times, which has 50 stores.
std::string nestedCalls(const std::string& alsoInKernel) {
  return kernelWith(repeated(30, "call outer, (%out);") + alsoInKernel,
                    ".func recursive() { call recursive; }\n.func inner(.reg .b64 p) {" +
                        repeated(50, "st.global.u32 [p], 1;") + "}\n.func outer(.reg .b64 p) {" +
                        repeated(30, "call inner, (p);") + "}\n");
}

auto countAccesses(const std::string& text, ir::Space space) {
  const ir::Function function = Module(text).lower("k", {});
  return std::ranges::count_if(function.instructions(),
                               [&](ir::Value each) { return each->accesses(space) && !each->synchronises(); });
}

TEST(Inlining, ARecursiveKernelThatItWouldMultiplyHasOneCopyOfEachFunction) {
  EXPECT_EQ(countAccesses(nestedCalls(""), ir::Space::Global), 30 * 30 * 50);
  EXPECT_EQ(countAccesses(nestedCalls("call recursive;"), ir::Space::Global), 50);
}

const std::string kRecursive = ".func recursive() { .reg .pred q; setp.eq.u32 q, %tid.x, 0; @q call recursive; }\n";

TEST(Inlining, CopiesDoNotMultiplyTheCallsOfARoutine) {
  auto copies = [](int count, const std::string& statement) {
    const std::string functions = kRecursive + ".func stop() .noreturn { trap; }\n" +
                                  ".func f(.reg .b64 p) { .reg .pred q; st.global.u32 [p], 1; setp.eq.u64 q, p, 8;" +
                                  repeated(4, statement) + "}\n.func later() { .reg .b32 m; activemask.b32 m; }\n";
    return countAccesses(kernelWith(repeated(count, "call f, (%out);"), functions), ir::Space::Global);
  };
  EXPECT_EQ(copies(4, "@q call recursive;"), 4);
  EXPECT_EQ(copies(5, "@q call recursive;"), 1);
  EXPECT_EQ(copies(5, "@q call stop;"), 5);
  EXPECT_EQ(copies(5, "{ .reg .b32 m; activemask.b32 m; call recursive; }"), 5);
}

TEST(Inlining, ManyCallsOfARoutineSaveWhatFewOfThemNeed) {
  auto savesAndRestores = [](int calls) {
    const std::string step = "{ .reg .b32 x; ld.global.u32 x, [%out]; call recursive; st.global.u32 [%out], x; }";
    auto locals = [&](int count) {
      return countAccesses(kernelWith(repeated(count, step), kRecursive), ir::Space::Local);
    };
    return locals(calls) - locals(1);
  };
  EXPECT_EQ(savesAndRestores(4), 0);
  EXPECT_EQ(savesAndRestores(20), 2 * 20);  // Each `x`, and not `%out`.
}

const ParseOptions kSkimmed{.maxCheckedBytes = 0};

TEST(Skim, FindsWhatABodyRefersToHoweverItIsWritten) {
  const std::string declarations =
      ".shared .b8 a[1], b[2], c[4], d[8], e[16], hidden[32], unused[64];\n"
      ".func f() { st.shared.u8 [e], 1; }\n";
  const std::string body = R"(mov.u32 %r0,a; add.u32 %r1, %r1, 1; @!%p0 st.shared.u8 [b+1], 1; // unused; }
    mov.b64 %d0, {%r0, c}; mov.u32 /* ; unused } */ %r0, d; @%p0
    call f; { .reg .b32 hidden; mov.u32 hidden, 1; } .shared .b8 %own[128]; mov.u32 %r0, %own;)";
  const std::string text = kernelWith(body, declarations);
  const Module module(text, kSkimmed);
  EXPECT_EQ(module.facts().kernels.at(0).sharedBytes, 159);
  EXPECT_EQ(toString(module.lower("k", {})), toString(Module(text).lower("k", {})));
  EXPECT_EQ(Module(kernelWith("mov.u32 %r0, %s;", ".shared .b8 %s[3];"), kSkimmed).facts().kernels.at(0).sharedBytes,
            3);
}

TEST(Skim, AgreesOnRangesIndicesAndDirectivesInALine) {
  const std::string text = kernelWith(R"(.param .u32 %P<2>; mov.u32 %r0, %r1 + 4; ld.shared.u32 %r0, g2[%r0 + 1];
    .loc 1 2 3 mov.u32 %r0, a; add.u32 %r0,
# 3 "unused; }"
    %r0, 1; .shared .u32 %own<2>; mov.u32 %r0, %own1;)",
                                      ".shared .u32 g<3>, a[2], unused[64];\n");
  const Module module(text, kSkimmed);
  EXPECT_EQ(module.facts().kernels.at(0).sharedBytes, 16);
  EXPECT_EQ(toString(module.lower("k", {})), toString(Module(text).lower("k", {})));
}

TEST(Skim, AFaultThatItPassesFailsTheKernelsThatReachIt) {
  for (const char* fault : {"frobnicate %r0;", "mov.u32 %nothing, 1;", "bra nowhere;", "add.u32 %r0, %r0;"}) {
    const Module module(kernelWith(fault) + ".entry other() { ret; }", kSkimmed);
    EXPECT_EQ(module.lower("other", {}).name, "other");
    Error error = errorOf([&] { module.lower("k", {}); });
    EXPECT_EQ(error.failure(), Failure::InvalidPtx);
    EXPECT_THAT(error.what(), HasSubstr("<ptx>:8:")) << fault;
  }
}

TEST(Skim, StillRefusesAModuleThatIsCutShortOrLacksAFunction) {
  const std::string whole = kernelWith("ld.global.v2.u32 {%r0, %r1}, [%out+8]; @%p0 bra END;\nEND:");
  for (size_t size = kHeader.size() + 1; size < whole.rfind('}'); ++size)
    EXPECT_EQ(errorOf([&] { Module(whole.substr(0, size), kSkimmed); }).failure(), Failure::InvalidPtx) << size;
  EXPECT_THAT(errorOf([&] { Module(kernelWith("call f;", ".extern .func f();\n"), kSkimmed); }).what(),
              HasSubstr("'f' is used, but not defined"));
}

TEST(Text, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = kernelWith(".loc 1 2 3\nst.global.u32 [%out], %t;");
  std::string saved = "\xef\xbb\xbf// caf\xc3\xa9\r\n";
  for (char c : clean.substr(0, clean.size() - 1)) saved += c == '\n' ? "\r\n" : c == ' ' ? "\t" : std::string(1, c);
  EXPECT_EQ(irOf(saved), irOf(clean));
}

}  // namespace
}  // namespace ferry::frontend
