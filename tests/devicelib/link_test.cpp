#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <spirv-tools/libspirv.hpp>

#include "devicelib/library.h"
#include "spirv_emit/library_index.h"
#include "spirv_emit/spirv_emit.h"
#include "support/error.h"

namespace ferry::spirv {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// A kernel that passes its argument, of `type`, to a helper that returns the same type.
Words kernelCalling(std::string_view helper, std::string_view type = "OpTypeFloat 32") {
  std::string text = format(R"(
      OpCapability Addresses
      OpCapability Kernel
      OpCapability Linkage
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %kernel "kernel"
      OpDecorate %helper LinkageAttributes "{}" Import
      %void = OpTypeVoid
      %type = {}
      %helperType = OpTypeFunction %type %type
      %kernelType = OpTypeFunction %void %type
      %helper = OpFunction %type None %helperType
      %a = OpFunctionParameter %type
      OpFunctionEnd
      %kernel = OpFunction %void None %kernelType
      %b = OpFunctionParameter %type
      %entry = OpLabel
      %result = OpFunctionCall %type %helper %b
      OpReturn
      OpFunctionEnd)",
                            helper, type);
  Words words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Assemble(text, &words));
  return words;
}

TEST(Link, KeepsOnlyWhatIsUsed) {
  Words linked = link(kernelCalling("ferry_rcp_approx_f32"));
  validate(linked);
  std::string text = disassemble(linked);
  EXPECT_THAT(text, HasSubstr("%ferry_rcp_approx_f32 = OpFunction %float Inline"));
  for (const char* unused : {"LinkageAttributes", "Float64", "Float16", "Int64Atomics", "GroupNonUniform", "_f64"}) {
    EXPECT_THAT(text, Not(HasSubstr(unused)));
  }
}

TEST(Link, NamesAMissingHelper) {
  EXPECT_THAT([] { link(kernelCalling("ferry_absent")); }, ThrowsMessage<Error>(HasSubstr("named ferry_absent")));
}

TEST(Link, NamesAHelperOfAnotherType) {
  EXPECT_THAT([] { link(kernelCalling("ferry_rcp_approx_f32", "OpTypeInt 32 0")); },
              ThrowsMessage<Error>(HasSubstr("Type mismatch on symbol \"ferry_rcp_approx_f32\"")));
}

TEST(Validate, GivesTheReason) {
  EXPECT_THAT([] { validate(kernelCalling("ferry_any", "OpTypeFloat 64")); },
              ThrowsMessage<Error>(HasSubstr("Float64")));
}

TEST(Library, EachHelperStandsAlone) {
  for (const LibraryIndex& index :
       {LibraryIndex(devicelib::library()), LibraryIndex(devicelib::libraryForIntelGpus())}) {
    ASSERT_FALSE(index.exports().empty());
    for (std::string_view name : index.exports()) {
      SCOPED_TRACE(name);
      EXPECT_TRUE(name.starts_with("ferry_"));
      Words helper = index.extract({{name}});
      EXPECT_NO_THROW(validate(helper));
      EXPECT_THAT(importsOf(helper), testing::IsEmpty()) << "a built-in variable, or a function that nothing defines";
    }
  }
}

TEST(Library, ForIntelGpusOnlyReplacesHelpers) {
  EXPECT_THAT(LibraryIndex(devicelib::libraryForIntelGpus()).exports(),
              testing::UnorderedElementsAreArray(LibraryIndex(devicelib::library()).exports()));
}

}  // namespace
}  // namespace ferry::spirv
