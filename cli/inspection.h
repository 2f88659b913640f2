// What `ferry inspect` found.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/modules.h"
#include "cli/program.h"

namespace ferry::cli {

struct Inspection {
  struct Binary {
    std::string path;
    ProgramNeeds needs;
  };

  std::string file;
  std::optional<std::string> collection;  // As in ProgramFiles.
  std::vector<Binary> binaries;           // The file if it is a program or library, and the others that use CUDA.
  std::vector<FoundModule> modules;
  std::map<const abi::KernelFacts*, std::string> kernelErrors;

  size_t problemCount() const;
  bool holdsNvidiasKernels(const std::string& path) const;
};

}  // namespace ferry::cli
