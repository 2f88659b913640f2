#include "cli/modules.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include "cli/parallel.h"
#include "frontend/image/fatbin.h"
#include "frontend/image/image.h"
#include "support/bytes.h"
#include "support/elf_file.h"

namespace ferry::cli {
namespace {

namespace image = frontend::image;

void loadInto(FoundModule& found, std::string_view bytes, std::shared_ptr<const MappedFile> owner = nullptr) try {
  if (image::Fatbin::matches(bytes)) {
    image::Fatbin fatbin(bytes);
    found.ptxArchitectures = fatbin.architectures(abi::FatbinEntry::kPtx);
    found.cubinArchitectures = fatbin.architectures(abi::FatbinEntry::kCubin);
    found.harmless = fatbin.isEmpty();
  }
  found.module = compiler::loadModule(bytes, found.name, std::move(owner));
  if (found.ptxArchitectures.empty()) found.ptxArchitectures = {found.module->facts().architecture};
} catch (const Error& error) {
  if (!isFaultOfInput(error)) throw;
  found.error = error.what();
}

bool lacksPtx(std::string_view bytes) {
  return image::Fatbin::matches(bytes) && image::Fatbin(bytes).architectures(abi::FatbinEntry::kPtx).empty();
}

std::optional<Failure> faultAsLinkInput(std::string_view input) try {
  compiler::checkLinkInput(input);
  return std::nullopt;
} catch (const Error& error) {
  return error.failure();
}

bool liesIn(std::string_view whole, std::string_view part) {
  return part.data() >= whole.data() && part.data() < whole.data() + whole.size();
}

// With separate compilation (nvcc -rdc) a program's PTX is in parts that the runtime links. nvcc's own link of them is
// machine code alone, and goes unused.
std::vector<std::string> takeLinkInputs(std::string_view file, std::vector<std::string_view>& images) {
  std::string_view parts = ElfFile::matches(file) ? ElfFile(file).section("__nv_relfatbin") : "";
  std::vector<std::string> inputs;
  if (parts.empty()) return inputs;
  std::erase_if(images, [&](std::string_view bytes) {
    bool isPart = liesIn(parts, bytes);
    if (isPart) inputs.emplace_back(bytes);
    return isPart || lacksPtx(bytes);
  });
  // nvcc adds NVIDIA's device runtime to every link, and Ferry has its own.
  if (const auto part = std::ranges::find(inputs, Failure::NoPtx, faultAsLinkInput);
      part != inputs.end() && inputs.size() > 1)
    inputs.erase(part);
  return inputs;
}

FoundModule linkModule(std::string name, const std::vector<std::string>& inputs) {
  FoundModule found{.name = std::move(name)};
  try {
    loadInto(found, compiler::imageAt(compiler::link(inputs).c_str()));
  } catch (const Error& error) {
    if (!isFaultOfInput(error)) throw;
    found.error = error.what();
  }
  return found;
}

// The strings that the linker would take, and that are not among the images because they have no kernel.
std::vector<std::string> ptxLibrariesIn(std::string_view file, const std::vector<std::string_view>& images) {
  std::vector<std::string> libraries;
  for (size_t at = 0; (at = file.find(".version", at)) != file.npos; at = file.find('\0', at)) {
    auto holdsIt = [&](std::string_view image) { return liesIn(image, file.substr(at)); };
    if (std::ranges::any_of(images, holdsIt)) continue;
    const std::string_view text = upToNul(file.substr(file.rfind('\0', at) + 1));
    if (!faultAsLinkInput(text)) libraries.emplace_back(text);
  }
  return libraries;
}

// A PTX string that uses what it does not define is one that the program links as it runs. GCC's offloading keeps its
// kernels so, beside the libraries that they call. If such strings link, the result takes their place.
void linkPtxStrings(const std::string& path, std::string_view file, const std::vector<std::string_view>& images,
                    std::vector<FoundModule>& modules) {
  std::vector<std::string> inputs, selfContained;
  std::set<std::string> replaced;
  for (size_t index = 0; index < images.size(); ++index) {
    if (images[index].size() == file.size() || image::Fatbin::matches(images[index])) continue;
    if (modules[index].module) {
      selfContained.emplace_back(images[index]);
    } else if (!faultAsLinkInput(images[index])) {
      inputs.emplace_back(images[index]);
      replaced.insert(modules[index].name);
    }
  }
  if (inputs.empty()) return;
  std::ranges::move(ptxLibrariesIn(file, images), std::back_inserter(inputs));
  FoundModule linked = linkModule(path + "#strings", inputs);
  // These come second, since they may be unrelated, and clash.
  if (!linked.module && !selfContained.empty()) {
    std::ranges::move(selfContained, std::back_inserter(inputs));
    linked = linkModule(linked.name, inputs);
  }
  if (!linked.module) return;
  std::erase_if(modules, [&](const FoundModule& found) { return replaced.contains(found.name); });
  modules.push_back(std::move(linked));
}

}  // namespace

bool FoundModule::isOnlyMachineCode() const { return error.find(image::kOnlyMachineCode) != error.npos; }

std::string FoundModule::describeError() const {
  return error.starts_with(name) ? error : format("{}: {}", name, error);
}

std::vector<FoundModule> loadModules(const std::string& path, const std::shared_ptr<const MappedFile>& mapping) {
  const std::string_view file = mapping->bytes();
  std::vector<std::string_view> images = image::findImages(file);
  if (images.empty() && !ElfFile::matches(file)) images = {file};
  std::vector<std::string> linkInputs = takeLinkInputs(file, images);
  std::vector<FoundModule> modules(images.size());
  forEachInParallel("Reading", images.size(), [&](size_t index) {
    modules[index].name = images[index].size() == file.size() ? path : format("{}#{}", path, index + 1);
    loadInto(modules[index], images[index], mapping);
  });
  linkPtxStrings(path, file, images, modules);
  if (!linkInputs.empty()) modules.push_back(linkModule(path + "#linked", linkInputs));
  for (FoundModule& found : modules) found.path = path;
  return modules;
}

bool isFaultOfInput(const Error& error) { return error.failure() != Failure::CompilerMissing; }

std::string demangle(const std::string& name) {
  // Without the prefix, a kernel named "f" would be taken for the type float.
  char* readable =
      name.starts_with("_Z") ? __cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string result = readable ? readable : name;
  std::free(readable);
  return result;
}

std::vector<FoundKernel> kernelsOf(const std::vector<FoundModule>& modules) {
  std::vector<FoundKernel> kernels;
  for (const FoundModule& found : modules) {
    if (!found.module) continue;
    for (const abi::KernelFacts& facts : found.module->facts().kernels) kernels.push_back({found, facts});
  }
  return kernels;
}

}  // namespace ferry::cli
