#include <elf.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/inspection.h"
#include "cli/output.h"
#include "cli/parallel.h"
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

}  // namespace

size_t Inspection::problemCount() const {
  size_t count = kernelErrors.size() + std::ranges::count_if(modules, &FoundModule::isProblem);
  for (const Binary& binary : binaries) count += binary.needs.problems.size();
  return count;
}

int inspectFile(const InspectOptions& options) {
  Inspection inspection{.file = findProgram(options.file)};
  ProgramFiles files = programAndLibraries(inspection.file);
  for (const std::string& path : files.found) {
    auto file = std::make_shared<const MappedFile>(path);
    std::vector<FoundModule> modules = loadModules(path, file);
    if (ElfFile::matches(file->bytes()) && ElfFile(file->bytes()).machine() != EM_CUDA) {
      ProgramNeeds needs = findNeeds(file->bytes());
      if (path == inspection.file) std::ranges::move(files.problems, std::back_inserter(needs.problems));
      bool usesCuda = !modules.empty() || !needs.libraries.empty() || needs.cudart != "none";
      if (usesCuda || path == inspection.file) inspection.binaries.push_back({path, std::move(needs)});
    }
    std::ranges::move(modules, std::back_inserter(inspection.modules));
  }
  checkKernels(inspection);
  if (options.json) {
    printAsJson(inspection);
  } else {
    printAsText(inspection, options.allKernels);
  }
  return inspection.problemCount() ? kExitFailure : 0;
}

}  // namespace ferry::cli
