// What an executable or a library needs from CUDA, apart from its kernels.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry::cli {

struct Problem {
  std::string what;
  std::string remedy;
  bool isFatal = false;  // The file cannot use CUDA at all.
  bool listsMissingFunctions = false;
};

struct ProgramNeeds {
  struct Library {
    std::string name;
    std::string status;
  };

  std::string cudart = "none";  // Or "shared", "static" or "static, stripped".
  std::vector<Library> libraries;
  std::vector<std::string> missingFunctions;
  std::vector<Problem> problems;
  bool holdsNvidiasKernels = false;  // It has a static copy of one of NVIDIA's libraries.
  bool loadsModules = false;         // It can get kernels from elsewhere while it runs.

  bool usesCuda() const { return !libraries.empty() || cudart != "none"; }
};

ProgramNeeds findNeeds(const std::string& path, std::string_view elfFile);
// One of NVIDIA's own libraries is judged as a need for it would be.
ProgramNeeds needsOfNvidiasFile(const std::string& path);

}  // namespace ferry::cli
