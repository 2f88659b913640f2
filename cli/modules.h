// The CUDA modules in the files that a user names.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/client.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace ferry::cli {

struct FoundModule {
  std::string name;  // The file's path, with "#N" if the module is inside it.
  std::string path;
  std::vector<uint32_t> ptxArchitectures, cubinArchitectures;
  std::shared_ptr<const compiler::Module> module;  // Null if it does not load, and then `error` says why.
  std::string error;
  bool harmless = false;  // It has no PTX, but no code either: nvcc's device link adds such a module to a program.

  bool isProblem() const { return !module && !harmless; }
  bool isOnlyMachineCode() const;
  std::string describeError() const;
};

// None for a program with no GPU code. Any other file counts as one module, so that it gets an error of its own.
std::vector<FoundModule> loadModules(const std::string& path, const std::shared_ptr<const MappedFile>& mapping);

// Whether the fault is the module's or the kernel's, so that others may still work.
bool isFaultOfInput(const Error& error);

// A kernel's name as C++ has it.
std::string demangle(const std::string& name);

struct FoundKernel {
  const FoundModule& module;
  const abi::KernelFacts& facts;
};

std::vector<FoundKernel> kernelsOf(const std::vector<FoundModule>& modules);

}  // namespace ferry::cli
