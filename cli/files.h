// The files behind a name that a user gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ferry::cli {

// `name`, or where PATH has it if it is a bare name and no such file is here.
std::string findProgram(const std::string& name);

struct MissingLibrary {
  std::string name, neededBy;
};

struct ProgramFiles {
  std::vector<std::string> found;
  std::vector<MissingLibrary> missing;
  // Where they were found, if they are a collection: files that need not all be used together.
  std::optional<std::string> collection;
};

// The file, and then the libraries that the loader would bring in for it, except NVIDIA's.
ProgramFiles programAndLibraries(const std::string& path);

// The same for a file or a program on PATH. For a folder, a Python package or a conda environment, by its name too:
// each program, library and module in it, once, and their libraries.
ProgramFiles filesNamedBy(const std::string& name);

// Whether a package manager put it there, so that its user has no build to change.
bool isInstalled(const std::string& path);

}  // namespace ferry::cli
