// The emitter alone, on SPIR-V that is written by hand.
#include <gtest/gtest.h>

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/linker.hpp>

#include "devicelib/library.h"
#include "spirv_emit/spirv_emit.h"
#include "support/error.h"
#include "tests/amdgpu_emit/compiled.h"

namespace ferry::amdgpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

const abi::KernelLayout kTwoWords{.hiddenOffset = 16};

struct Parts {
  const char* modes = "";
  const char* declarations = "";
  const char* body = "";  // May use %address, an argument; %out, a pointer at it; and %thread.
};

spirv::Words assemble(const Parts& parts) {
  std::string text = format(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpCapability Linkage
      OpCapability Int64
      OpCapability GroupNonUniformShuffle
      OpCapability DenormFlushToZero
      OpExtension "SPV_KHR_float_controls"
      %std = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %kernel "ferry_kernel" %localId
      {}
      OpDecorate %localId BuiltIn LocalInvocationId
      OpDecorate %arguments FuncParamAttr ByVal
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %ulong = OpTypeInt 64 0
      %float = OpTypeFloat 32
      %zero = OpConstant %uint 0
      %one = OpConstant %uint 1
      %two = OpConstant %uint 2
      %ulong3 = OpTypeVector %ulong 3
      %words = OpTypeArray %ulong %two
      %block = OpTypeStruct %words
      %blockPointer = OpTypePointer Function %block
      %wordPointer = OpTypePointer Function %ulong
      %global = OpTypePointer CrossWorkgroup %uint
      %idPointer = OpTypePointer Input %ulong3
      %localId = OpVariable %idPointer Input
      %kernelType = OpTypeFunction %void %blockPointer
      {}
      %kernel = OpFunction %void None %kernelType
      %arguments = OpFunctionParameter %blockPointer
      %entry = OpLabel
      %ids = OpLoad %ulong3 %localId
      %wideThread = OpCompositeExtract %ulong %ids 0
      %thread = OpUConvert %uint %wideThread
      %first = OpAccessChain %wordPointer %arguments %zero %zero
      %address = OpLoad %ulong %first
      %out = OpConvertUToPtr %global %address
      {}
      OpReturn
      OpFunctionEnd)",
                            parts.modes, parts.declarations, parts.body);
  spirv::Words words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Assemble(text, &words));
  spirv::validate(words);
  return words;
}

Compiled compileParts(const Parts& parts) { return compile(assemble(parts), kTwoWords); }

TEST(Emit, MakesACodeObjectForEachArchitecture) {
  spirv::Words words = assemble({.body = "OpStore %out %thread"});
  for (std::string_view architecture : architectures()) {
    Compiled compiled = compile(words, kTwoWords, architecture);
    EXPECT_THAT(compiled.object, AllOf(StartsWith("\177ELF"), HasSubstr(architecture), HasSubstr("ferry_kernel.kd")));
    EXPECT_THAT(compiled.assembly, HasSubstr(".amdhsa_wavefront_size32 1"));
  }
}

TEST(Emit, GivesEqualBytesForEqualInput) {
  spirv::Words words = assemble({.body = "OpStore %out %thread"});
  EXPECT_EQ(emit(words, *abi::findTarget("gfx1100"), kTwoWords), compile(words, kTwoWords).object);
}

TEST(Emit, RefusesAGpuWithOnlyWideWaves) {
  EXPECT_THAT([] { compile(assemble({}), kTwoWords, "gfx90a"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("gfx90a"), HasSubstr("gfx1100"))));
}

TEST(Emit, RefusesATruncatedModule) {
  spirv::Words words = assemble({});
  words.resize(6);
  EXPECT_THAT([&] { compile(words, kTwoWords); }, ThrowsMessage<Error>(HasSubstr("cut short")));
}

TEST(Emit, NamesABuiltInThatItLacks) {
  Parts parts{.body = "%x = OpBitcast %float %thread\n%y = OpExtInst %float %std tgamma %x"};
  EXPECT_THAT([&] { compileParts(parts); }, ThrowsMessage<Error>(HasSubstr("tgamma")));
}

// Built-ins are lowered, and replacements matched, before unused functions are dropped.
TEST(Emit, HasAllThatDevicelibUses) {
  std::span<const uint32_t> library = devicelib::library();
  spirv::Words whole;
  spvtools::LinkerOptions options;
  options.SetCreateLibrary(true);
  options.SetUseHighestVersion(true);
  ASSERT_EQ(spvtools::Link(spvtools::Context(SPV_ENV_UNIVERSAL_1_3), {assemble({}), {library.begin(), library.end()}},
                           &whole, options),
            SPV_SUCCESS);
  EXPECT_THAT(emit(whole, *abi::findTarget("gfx1100"), kTwoWords, {.passes = "globaldce"}), StartsWith("\177ELF"));
}

TEST(Emit, TakesAnotherPipeline) {
  spirv::Words words = assemble({.body = "%sum = OpIAdd %uint %thread %zero\nOpStore %out %sum"});
  EXPECT_THAT(compile(words, kTwoWords).optimised, Not(HasSubstr(" add ")));
  EXPECT_THAT(compile(words, kTwoWords, "gfx1100", "verify").optimised, HasSubstr(" add "));
  EXPECT_THAT([&] { compile(words, kTwoWords, "gfx1100", "polish"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("FERRY_AMD_PASSES"), HasSubstr("polish"))));
}

TEST(Emit, ReadsArgumentsInPlace) {
  Compiled compiled = compileParts({.body = R"(
      %chosen = OpAccessChain %wordPointer %arguments %zero %thread
      %word = OpLoad %ulong %chosen
      %low = OpUConvert %uint %word
      OpStore %out %low)"});
  EXPECT_THAT(compiled.assembly, AllOf(HasSubstr("s_load_b64"), HasSubstr(".private_segment_fixed_size: 0"),
                                       HasSubstr(".kernarg_segment_size: 16"), Not(HasSubstr("hidden_"))));
}

TEST(Emit, FollowsTheExecutionModes) {
  EXPECT_THAT(compileParts({}).assembly,
              AllOf(HasSubstr(".max_flat_workgroup_size: 1024"), HasSubstr(".amdhsa_float_denorm_mode_32 3")));
  Parts parts{.modes = "OpExecutionMode %kernel LocalSize 96 1 1\nOpExecutionMode %kernel DenormFlushToZero 32"};
  EXPECT_THAT(compileParts(parts).assembly,
              AllOf(HasSubstr(".max_flat_workgroup_size: 96"), HasSubstr(".amdhsa_float_denorm_mode_32 0"),
                    HasSubstr(".amdhsa_float_denorm_mode_16_64 3")));
}

TEST(Emit, AtomicsKeepTheirScopeAndOrder) {
  Compiled compiled = compileParts({.declarations = "%release = OpConstant %uint 0x204", .body = R"(
      %a = OpAtomicIAdd %uint %out %two %zero %thread
      %b = OpAtomicUMax %uint %out %one %release %a
      %c = OpAtomicLoad %uint %out %zero %two
      %d = OpAtomicCompareExchange %uint %out %one %zero %zero %b %c)"});
  EXPECT_THAT(compiled.optimised,
              AllOf(testing::ContainsRegex("atomicrmw add [^\n]*syncscope.\"workgroup\". monotonic"),
                    testing::ContainsRegex("atomicrmw umax [^\n]*syncscope.\"agent\". release"),
                    testing::ContainsRegex("load atomic [^\n\"]* acquire"), HasSubstr("cmpxchg")));
}

TEST(Emit, ReportsTooMuchSharedMemory) {
  Parts parts{.declarations = R"(
      %count = OpConstant %uint 20000
      %array = OpTypeArray %uint %count
      %arrayPointer = OpTypePointer Workgroup %array
      %shared = OpTypePointer Workgroup %uint
      %memory = OpVariable %arrayPointer Workgroup)",
              .body = R"(
      %element = OpAccessChain %shared %memory %thread
      %old = OpAtomicIAdd %uint %element %two %zero %thread
      OpStore %out %old)"};
  EXPECT_THAT([&] { compileParts(parts); },
              testing::Throws<Error>(testing::Property(&Error::failure, Failure::OutOfResources)));
}

}  // namespace
}  // namespace ferry::amdgpu
