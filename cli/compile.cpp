#include <algorithm>
#include <atomic>
#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "cli/modules.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/spelling.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

namespace fs = std::filesystem;

abi::Target targetNamed(const std::string& name) {
  if (auto target = abi::findTarget(lowerCase(name))) return *target;
  fail(Failure::InvalidValue, "--target is \"{}\", but must be one of: {}, or another gfx name{}", name,
       join(kUsualTargets), suggestion(name, kUsualTargets));
}

// "ns::scale" of "void ns::scale<float>(float*)".
std::string plainName(const std::string& mangled) {
  std::string name = demangle(mangled);
  name.resize(std::min(name.find_first_of("<("), name.size()));
  return name.starts_with("void ") ? name.substr(name.find(' ') + 1) : name;
}

std::string listKernels(const std::vector<FoundKernel>& kernels) {
  constexpr size_t kMostListed = 20;
  std::string list;
  for (size_t index = 0; index < std::min(kernels.size(), kMostListed); ++index)
    list += "\n  " + kernels[index].facts.name;
  return kernels.size() > kMostListed ? format("{}\n  and {} more", list, kernels.size() - kMostListed) : list;
}

// By its name in the PTX, or by its name in C++ if no other kernel shares that.
FoundKernel kernelNamed(const std::vector<FoundKernel>& kernels, const CompileOptions& options) {
  std::vector<FoundKernel> matches;
  std::vector<std::string> names;
  for (const FoundKernel& kernel : kernels) {
    if (kernel.facts.name == options.kernel) return kernel;
    names.push_back(plainName(kernel.facts.name));
    if (names.back() == options.kernel) matches.push_back(kernel);
  }
  if (matches.size() == 1) return matches[0];
  if (!matches.empty()) fail(Failure::InvalidValue, "{} may mean any of:{}", options.kernel, listKernels(matches));
  fail(Failure::InvalidValue, "{} has no kernel named {}{}\nIts kernels are:{}", options.file, options.kernel,
       suggestion(options.kernel, names), listKernels(kernels));
}

int compileIntoFolder(const std::vector<FoundKernel>& kernels, const abi::Variant& variant, const abi::Target& target,
                      const fs::path& folder) {
  constexpr size_t kLongestStem = 200;
  fs::create_directories(folder);
  std::vector<fs::path> paths;
  for (std::set<std::string> taken; const FoundKernel& kernel : kernels) {
    std::string stem = kernel.facts.name.substr(0, kLongestStem);
    if (!taken.insert(stem).second) stem += format(".{}", paths.size());
    paths.push_back(folder / (stem + (target.format == abi::Target::Format::Spirv ? ".spv" : ".hsaco")));
  }
  std::vector<std::string> errors(kernels.size());
  forEachInParallel("Compiling", kernels.size(), [&](size_t index) {
    const auto& [found, facts] = kernels[index];
    try {
      writeFile(paths[index], compiler::exportKernels({*found.module, facts.name, variant, target}));
    } catch (const Error& error) {
      if (!isFaultOfInput(error)) throw;
      errors[index] = format("{}: {}", facts.name, error.what());
    }
  });
  std::erase(errors, "");
  for (const std::string& error : errors) complain(error);
  return errors.empty() ? 0 : kExitFailure;
}

}  // namespace

int compileFile(const CompileOptions& options) {
  abi::Target target = targetNamed(options.target);
  abi::Variant variant{.block = options.block};
  if (std::error_code absent; fs::equivalent(options.file, options.output, absent)) {
    fail(Failure::InvalidValue, "the output would overwrite {}", options.file);
  }
  std::vector<FoundModule> modules = loadModules(options.file, std::make_shared<MappedFile>(options.file));
  std::vector<FoundKernel> kernels = kernelsOf(modules);

  bool incomplete = false;
  for (const FoundModule& found : modules) {
    if (!found.isProblem()) continue;
    complain(found.describeError());
    incomplete = true;
  }
  if (incomplete && (kernels.empty() || options.kernel.empty())) return kExitFailure;
  if (kernels.empty()) fail(Failure::InvalidValue, "{} has no kernel", options.file);
  if (!options.kernel.empty()) kernels = std::vector{kernelNamed(kernels, options)};

  if (options.output.ends_with('/') || fs::is_directory(options.output)) {
    return compileIntoFolder(kernels, variant, target, options.output);
  }
  const FoundModule& found = kernels.front().module;
  if (&found != &kernels.back().module) {
    fail(Failure::InvalidValue, "{} has several modules; choose a kernel with --kernel, or give -o a folder",
         options.file);
  }
  std::string_view only = kernels.size() == 1 ? kernels[0].facts.name.c_str() : "";
  writeFile(options.output, compiler::exportKernels({*found.module, only, variant, target}));
  return 0;
}

}  // namespace ferry::cli
