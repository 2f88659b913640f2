// PTX text in, IR text out.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "frontend/frontend.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "support/error.h"

namespace ferry::frontend {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline const std::string kHeader = ".version 8.7\n.target sm_89\n.address_size 64\n";

// Kernel k, in whose body %out is a global address, %n a parameter and %t the thread's x. The body starts on line 8.
inline std::string kernelWith(const std::string& body, const std::string& declarations = "") {
  return kHeader + declarations +
         ".visible .entry k(.param .u64 out, .param .u32 n) {\n"
         ".reg .b32 %r<9>, %n, %t; .reg .b64 %d<9>, %out; .reg .b16 %h<9>; .reg .f32 %f<9>; .reg .pred %p<9>;\n"
         "ld.param.u64 %out, [out]; ld.param.u32 %n, [n];\nmov.u32 %t, %tid.x;\n" +
         body + "\nret;\n}\n";
}

// The IR is verified after each pass.
inline ir::Function translate(const std::string& text, std::string_view target = "cpu", abi::Dim3 block = {128}) {
  ir::Function function = Module(text).lower("k", {.block = block});
  ir::passes::runPipeline(function, *abi::findTarget(target), [](auto&&...) {});
  return function;
}

inline std::string irOf(const std::string& text, std::string_view target = "cpu", abi::Dim3 block = {128}) {
  return toString(translate(text, target, block));
}

template <class Action>
Error errorOf(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "nothing failed";
  return {Failure::Internal, ""};
}

inline Error loadError(const std::string& text) {
  return errorOf([&] { Module{text}; });
}

}  // namespace ferry::frontend
