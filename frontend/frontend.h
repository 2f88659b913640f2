// PTX to IR. Failures are ferry::Error; a message about PTX lists each fault with its line, column and source line.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "abi/kernel.h"
#include "abi/module.h"
#include "ir/function.h"

namespace ferry::frontend {

class Program;

struct ParseOptions {
  std::string name = "<ptx>";  // For messages.
  // PTX that defines the system calls (vprintf, malloc...). It is read only if the module lacks a definition.
  std::string_view systemCalls;
  // The same for the runtime that kernels call, which is read only if the system calls are not enough.
  std::string_view deviceRuntime;
  bool allowUndefined = false;  // For one input of a link.
  // A program uses few of a large module's kernels. In a longer text than this, the instructions that refer to no
  // variable or function are checked only when a kernel that reaches them is translated.
  size_t maxCheckedBytes = 256 << 10;
};

class Module {
 public:
  // Checks the text. Several PTX files, one after another, are linked: each starts at its .version.
  // What is valid but beyond Ferry is no fault here: it fails the kernels that use it, when they are translated.
  Module(std::string text, const ParseOptions& options = {});
  ~Module();

  const abi::ModuleFacts& facts() const { return facts_; }
  std::string_view text() const;
  // The functions and variables that it defines for other modules, and those that it uses and lacks.
  std::vector<std::string> exportedNames() const;
  std::vector<std::string> undefinedNames() const;

  // The kernel with all that it calls, at ir::Stage::Variables. It is the same for every target.
  ir::Function lower(std::string_view kernel, const abi::Variant& variant) const;

 private:
  std::unique_ptr<Program> program_;
  abi::ModuleFacts facts_;
};

}  // namespace ferry::frontend
