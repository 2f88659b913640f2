// What `ferry inspect` found.
#pragma once

#include <map>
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
  bool isCollection = false;
  std::string place;             // Where a collection was found.
  std::vector<Binary> binaries;  // The file if it is a program or library, and the others that use CUDA.
  std::vector<FoundModule> modules;
  std::map<const abi::KernelFacts*, std::string> kernelErrors;

  size_t problemCount() const;
  bool holdsNvidiasKernels(const std::string& path) const;
};

}  // namespace ferry::cli
