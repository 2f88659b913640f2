#include <elf.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/nvidia_files.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/verdict.h"
#include "support/elf_file.h"
#include "support/mapped_file.h"

namespace ferry::cli {
namespace {

void checkKernels(Inspection& inspection) {
  std::vector<FoundKernel> kernels = kernelsOf(inspection.modules);
  std::vector<std::string> errors(kernels.size());
  abi::Target target = *abi::findTarget("spirv");
  forEachInParallel("Checking", kernels.size(), [&](size_t index) {
    const auto& [found, facts] = kernels[index];
    try {
      compiler::check({*found.module, facts.name, {.block = facts.requiredThreads}, target});
    } catch (const Error& error) {
      if (!isFaultOfInput(error)) throw;
      errors[index] = error.what();
    }
  });
  for (size_t index = 0; index < kernels.size(); ++index) {
    if (!errors[index].empty()) inspection.kernelErrors[&kernels[index].facts] = errors[index];
  }
}

// In a collection, only what keeps a user of CUDA from loading matters.
void noteMissingLibraries(const std::string& path, const ProgramFiles& files, bool usesCuda, ProgramNeeds& needs) {
  for (const auto& [name, neededBy] : files.missing) {
    if (neededBy != path || (files.collection && !usesCuda)) continue;
    // Finding one of NVIDIA's would not make it work. That helps only a program that can do without its calls.
    const NvidiaLibrary* nvidias = nvidiaLibraryNamed(name);
    if (nvidias && nvidias->needsGpu && (files.collection || nvidias->stem == "cudart")) continue;
    needs.problems.push_back(
        {format("{} was not found", name), "Install it, or add its folder to LD_LIBRARY_PATH.", true});
  }
}

void inspectFiles(const ProgramFiles& files, Inspection& inspection) {
  for (const std::string& path : files.found) {
    auto file = std::make_shared<const MappedFile>(path);
    std::vector<FoundModule> modules = loadModules(path, file);
    if (ElfFile::matches(file->bytes()) && ElfFile(file->bytes()).machine() != EM_CUDA) {
      ProgramNeeds needs = findNeeds(path, file->bytes());
      const bool usesCuda = !modules.empty() || needs.usesCuda();
      noteMissingLibraries(path, files, usesCuda, needs);
      if (usesCuda || !needs.problems.empty() || path == inspection.file)
        inspection.binaries.push_back({path, std::move(needs)});
    }
    std::ranges::move(modules, std::back_inserter(inspection.modules));
  }
  checkKernels(inspection);
}

}  // namespace

bool Inspection::holdsNvidiasKernels(const std::string& path) const {
  const auto binary = std::ranges::find(binaries, path, &Binary::path);
  return binary != binaries.end() && binary->needs.holdsNvidiasKernels;
}

size_t Inspection::problemCount() const {
  size_t count = kernelErrors.size() + std::ranges::count_if(modules, &FoundModule::isProblem);
  for (const Binary& binary : binaries) count += binary.needs.problems.size();
  return count;
}

int inspectFile(const InspectOptions& options) {
  const ProgramFiles files = filesNamedBy(options.file);
  Inspection inspection{files.collection ? options.file : files.found[0], files.collection};
  if (!files.collection && isNvidiasFile(inspection.file)) {
    inspection.binaries.push_back({inspection.file, needsOfNvidiasFile(inspection.file)});
  } else {
    inspectFiles(files, inspection);
  }
  if (options.json) {
    printAsJson(inspection, judge(inspection));
  } else {
    printAsText(inspection, judge(inspection), options.all);
  }
  return inspection.problemCount() ? kExitFailure : 0;
}

}  // namespace ferry::cli
