#include "tests/frontend/translate.h"

namespace ferry::frontend {
namespace {

TEST(Diagnostics, GiveLineColumnSourceAndReason) {
  Error error = loadError(kernelWith("  add.u32 %r0, %d0, 1;"));
  EXPECT_EQ(error.failure(), Failure::InvalidPtx);
  EXPECT_THAT(error.what(), HasSubstr("<ptx>:8:16: '%d0' is a .b64, but a .u32 is needed\n"
                                      "    add.u32 %r0, %d0, 1;\n"
                                      "                 ^"));
}

TEST(Diagnostics, ListAllThatIsWrong) {
  Error error =
      loadError(kernelWith("frobnicate %r0;\nmov.u32 %nothing, 1;\nadd.u32 %r0, %r1;\nbra nowhere;\n"
                           "ld.global.v2.u32 {%r0, @}, [%out];\nst.global.u32 %out, 1;"));
  EXPECT_THAT(
      error.what(),
      AllOf(HasSubstr(":8:1: unknown instruction 'frobnicate'"), HasSubstr(":9:9: '%nothing' is not declared"),
            HasSubstr(":10:1: 'add.u32' takes 3 operands, not 2"), HasSubstr(":11:5: 'nowhere' is not declared"),
            HasSubstr(":12:24: expected an operand, not '@'"), HasSubstr(":13:15: expected an address in brackets")));
}

TEST(Diagnostics, EveryTruncationIsRefused) {
  const std::string whole = kernelWith("ld.global.v2.u32 {%r0, %r1}, [%out+8]; { .reg .b32 x; @%p0 bra END; }\nEND:");
  for (size_t size = kHeader.size() + 1; size < whole.rfind('}'); ++size) {
    EXPECT_EQ(loadError(whole.substr(0, size)).failure(), Failure::InvalidPtx) << size;
  }
  EXPECT_THAT(loadError(whole.substr(0, whole.size() - 3)).what(), HasSubstr("it may be truncated"));
}

TEST(Diagnostics, TheHeaderSaysWhatIsWrongWithIt) {
  EXPECT_EQ(loadError("This is not PTX.").failure(), Failure::InvalidImage);
  EXPECT_EQ(loadError(".version 10.0\n.target sm_89").failure(), Failure::UnsupportedPtxVersion);
  EXPECT_THAT(loadError(".version 9.0\n.target sm_130\n").what(), HasSubstr("build with -arch=compute_121"));
  EXPECT_THAT(loadError(".version 6.0\n.target sm_80\n").what(), HasSubstr("sm_80 needs .version 7.0"));
  EXPECT_THAT(loadError(".version 6.0\n.target sm_70\n.address_size 32").what(), HasSubstr("only 64-bit"));
}

TEST(Diagnostics, OnlyAFunctionsLastParameterMayHaveNoSize) {
  EXPECT_THAT(loadError(kHeader + ".func f(.param .b8 a[], .param .b32 b);").what(), HasSubstr("only the last"));
  EXPECT_THAT(loadError(kHeader + ".func (.param .b8 a[]) f();").what(), HasSubstr("'a' needs a size"));
  EXPECT_THAT(loadError(kHeader + ".entry k(.param .b8 a[]) { ret; }").what(), HasSubstr("'a' needs a size"));
}

TEST(Diagnostics, WhatIsUnsupportedFailsOnlyItsKernel) {
  const Module module(kernelWith("elect.sync %r0|%p0, -1;\nadd.rn.bf16 %h0, %h0, %h0;\nwgmma.fence.sync.aligned;\n"
                                 "ld.shared::cluster.u32 %r0, [%r1];") +
                      ".entry other() { ret; }");
  EXPECT_EQ(module.lower("other", {}).name, "other");
  Error error = errorOf([&] { module.lower("k", {}); });
  EXPECT_EQ(error.failure(), Failure::Unsupported);
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr(":8:1: 'elect.sync' needs sm_90, but the module's target is sm_89"),
                    HasSubstr(":9:1: 'add.rn.bf16' needs sm_90"), HasSubstr("is not supported: only sm_90a has it"),
                    HasSubstr(":11:1: 'ld.shared::cluster.u32' needs sm_90")));
}

TEST(Diagnostics, WhatNewerGpusHaveAndFerryLacksIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {".reqnctapercluster 2, 1 { ret; }", "clusters of several blocks"},
      {"{ .reg .b128 %x; .reg .b64 %d; atom.exch.b128 %x, [%d], %x; }", "no atomics of 128 bits"},
      {"{ .reg .b64 %d; cp.async.bulk.prefetch.tensor.1d.L2.global.tile [%d, {0}]; }", "no tensor maps"},
      {"{ .reg .b32 %r; cvt.rs.f16x2.f32 %r, %r, %r, %r; }", "round stochastically"}};
  for (auto [rest, reason] : cases) {
    Error error =
        errorOf([&] { translate(format(".version 9.0\n.target sm_100a\n.address_size 64\n.entry k() {}", rest)); });
    EXPECT_EQ(error.failure(), Failure::Unsupported) << rest;
    EXPECT_THAT(error.what(), HasSubstr(reason));
  }
}

TEST(Diagnostics, NoModifierIsIgnored) {
  EXPECT_THAT(loadError(kernelWith("add.u33 %r0, %r0, 1;")).what(), HasSubstr("unknown modifier '.u33'"));
  for (const char* statement :
       {"add.sat.u32 %r0, %r0, 1;", "add.s32.s32 %r0, %r0, 1;", "ld.global.shared.u32 %r0, [%out];"}) {
    EXPECT_EQ(errorOf([&] { translate(kernelWith(statement)); }).failure(), Failure::Unsupported) << statement;
  }
}

TEST(Diagnostics, ANonCoherentLoadCannotBeStrong) {
  for (const char* order : {"volatile", "acquire.gpu"}) {
    const std::string text = format(
        ".version 9.0\n.target sm_100\n.address_size 64\n"
        ".entry k() {{ .reg .b64 %d; ld.{}.global.nc.v4.b64 {{%d, %d, %d, %d}}, [%d]; }}",
        order);
    EXPECT_THAT(errorOf([&] { translate(text); }).what(), HasSubstr("`.nc` is only for weak loads"));
  }
}

TEST(Diagnostics, ACallMustFitItsFunction) {
  EXPECT_THAT(loadError(kernelWith("call f, (%d0);", ".func f(.reg .b32 x) { ret; }\n")).what(),
              HasSubstr("the call does not fit the declaration of 'f'"));
  EXPECT_THAT(loadError(kernelWith("call f, (-%r0);", ".func f(.reg .b32 x) { ret; }\n")).what(),
              HasSubstr("expected a plain register"));
  EXPECT_THAT(loadError(kernelWith("call f;", ".extern .func f();\n")).what(),
              HasSubstr("'f' is used, but not defined"));
}

TEST(Diagnostics, OldSyntaxThatFerryLacksIsNamed) {
  EXPECT_THAT(loadError(kHeader + ".extern .const[2] .b32 bank[];").what(), HasSubstr("constant banks"));
  EXPECT_THAT(loadError(kernelWith(".target sm_13\nadd.f32 %f0, %f0, %f0;")).what(), HasSubstr("crosses sm_20"));
}

TEST(Diagnostics, AnAddendIsNeverDropped) {
  const std::string function = ".func f(.reg .b32 x) { ret; }\n";
  for (const char* statement : {"mov.u32 %r0 + 1, 0;", "mov.b64 {%r0 + 1, %r1}, %d0;", "call f, (%r0 + 1);",
                                "mov.f32 %f0, %f0 + 1;", "@%p0 + 1 ret;", "bra L + 4; L:"}) {
    EXPECT_EQ(errorOf([&] { translate(kernelWith(statement, function)); }).failure(), Failure::InvalidPtx) << statement;
  }
}

TEST(Limits, AreNamed) {
  auto repeated = [](char c) { return std::string(100'000, c); };
  for (const std::string& body :
       {repeated('{'), "mov.u32 %r0, " + repeated('(') + ";", "mov.u32 %r0, " + repeated('-') + "1;",
        "mov.b64 %d0, " + repeated('{') + ";", std::string(".reg .b32 %many<4000000000>;"),
        std::string(".local .b32 many<4000000000>;"), std::string("t: .branchtargets many<4000000000>;"),
        std::string(".global .b64 big[1000000][1000000][1000000];"),
        std::string(".global .b8 far[2][1000000000] = {{1}, {1}};")}) {
    EXPECT_THAT(loadError(kernelWith(body)).what(), HasSubstr("Ferry's limit")) << body.substr(0, 40);
  }
}

}  // namespace
}  // namespace ferry::frontend
