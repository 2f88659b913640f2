#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/modules.h"
#include "cli/nvidia_files.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "compiler/cache.h"
#include "frontend/image/image.h"
#include "runtime/device.h"
#include "support/elf_file.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

namespace fs = std::filesystem;

// In a folder, a file of another kind is no mistake of the user's.
bool holdsGpuCode(const std::string& path) try {
  return !isNvidiasFile(path) && !frontend::image::findImages(MappedFile(path).bytes()).empty();
} catch (const Error&) {
  return false;
}

// Each file once, though libraries have several names.
std::vector<std::string> filesToRead(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  auto add = [&](const std::string& file) {
    if (seen.insert(fs::weakly_canonical(file)).second) files.push_back(file);
  };
  for (const std::string& path : paths) {
    if (!fs::is_directory(path)) {
      std::ranges::for_each(programAndLibraries(findProgram(path)).found, add);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
      if (std::error_code unreadable; entry.is_regular_file(unreadable) && holdsGpuCode(entry.path()))
        add(entry.path());
    }
  }
  return files;
}

struct Build {
  FoundKernel kernel;
  abi::Variant variant;

  compiler::KernelRequest requestFor(const runtime::DeviceInfo& info) const {
    return {*kernel.module.module, kernel.facts.name, variant, info.target};
  }
};

std::vector<Build> buildsOf(const std::vector<FoundModule>& modules, bool onlyUsed) {
  std::vector<Build> builds;
  for (const FoundKernel& kernel : kernelsOf(modules)) {
    const std::vector<abi::Variant> variants = onlyUsed
                                                   ? compiler::usedVariants(*kernel.module.module, kernel.facts.name)
                                                   : std::vector<abi::Variant>{{.block = kernel.facts.requiredThreads}};
    for (const abi::Variant& variant : variants) builds.push_back({kernel, variant});
  }
  return builds;
}

// Leaves in the cache all that the driver will ask for at the kernel's first launch.
void precompileKernel(const compiler::KernelRequest& request, runtime::Device& device) {
  const std::string& version = device.info().compilerVersion;
  if (compiler::findNative(request, version)) return;
  compiler::CompiledKernel compiled = compiler::compile(request);
  std::string native = device.load(compiled.code, compiled.layout)->nativeBinary();
  if (!native.empty()) compiler::storeNative(request, version, {std::move(native), compiled.layout});
}

}  // namespace

int precompile(const std::vector<std::string>& paths, bool onlyUsed) {
  if (!compiler::Cache::standard().writable()) {
    fail(Failure::System, "the cache in \"{}\" cannot be written; see FERRY_CACHE_DIR and FERRY_CACHE_SIZE",
         settings().cacheDir);
  }
  std::vector<FoundModule> modules;
  for (const std::string& file : filesToRead(paths)) {
    std::ranges::move(loadModules(file, std::make_shared<MappedFile>(file)), std::back_inserter(modules));
  }
  if (modules.empty()) fail(Failure::InvalidValue, "there is no CUDA code in {}", join(paths));

  runtime::Discovery found = runtime::discoverDevices(settings().device);
  if (found.devices.empty())
    fail(Failure::NoDevice, "there is no device to compile for:\n{}", indent(join(found.absences, "\n"), 2));

  const std::vector<Build> kernels = buildsOf(modules, onlyUsed);
  if (kernels.empty() && onlyUsed)
    fail(Failure::InvalidValue, "the cache knows of no run that used a kernel of {}; leave out --used", join(paths));
  std::vector<std::string> errors(kernels.size());
  forEachInParallel("Compiling", kernels.size(), [&](size_t index) {
    const auto& [kernel, variant] = kernels[index];
    try {
      for (const auto& device : found.devices) {
        const compiler::KernelRequest request = kernels[index].requestFor(device->info());
        precompileKernel(request, *device);
        if (!onlyUsed && !variant.block) compiler::markPrecompiled(request);
      }
    } catch (const Error& error) {
      if (!isFaultOfInput(error)) throw;
      errors[index] = format("{}: {}: {}", kernel.module.name, kernel.facts.name, error.what());
    }
  });

  std::erase(errors, "");
  const runtime::DeviceInfo& first = found.devices[0]->info();
  size_t ready = std::ranges::count_if(
      kernels, [&](const Build& build) { return compiler::isCached(build.requestFor(first), first.compilerVersion); });
  if (ready + errors.size() < kernels.size())
    errors.emplace_back("the cache could not keep all that was compiled; raise FERRY_CACHE_SIZE, or free some disk");
  for (const FoundModule& module : modules) {
    if (module.isProblem() && !onlyUsed) errors.push_back(module.describeError());
  }
  for (const std::string& error : errors) complain(error);
  say("{} of {} in the cache for {}.", ready, countOf(kernels.size(), "kernel"), first.name);
  return errors.empty() ? 0 : kExitFailure;
}

}  // namespace ferry::cli
