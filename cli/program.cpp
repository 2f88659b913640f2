#include "cli/program.h"

#include <elf.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "abi/refusals.h"
#include "cli/files.h"
#include "cli/nvidia_files.h"
#include "libraries/redirect/runtime_copy.h"
#include "support/elf_file.h"
#include "support/files.h"
#include "support/format.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

namespace fs = std::filesystem;

// What one of Ferry's libraries exports, each with whether it works.
std::map<std::string, bool, std::less<>> exportsOf(const std::string& library) {
  MappedFile file(library);
  ElfFile elf(file.bytes());
  std::map<std::string, bool, std::less<>> exports;
  for (const ElfView::Symbol& symbol : elf.view().symbols(SHT_DYNSYM)) {
    if (!symbol.isDefinedFunction()) continue;
    exports.emplace(symbol.name, elf.sections().at(symbol.st_shndx).name != FERRY_REFUSALS_SECTION);
  }
  return exports;
}

// Otherwise a function that is absent fails only its call.
bool bindsAtOnce(const ElfView& program) {
  const auto isPythonsEntry = [](const ElfView::Symbol& symbol) {
    return symbol.isDefinedFunction() && symbol.name.starts_with("PyInit_");
  };
  if (std::ranges::any_of(program.symbols(SHT_DYNSYM), isPythonsEntry)) return true;  // Python asks for RTLD_NOW.
  const std::string_view table = program.contents(program.findSection(SHT_DYNAMIC)).value_or("");
  for (size_t at = 0; const auto entry = valueAt<Elf64_Dyn>(table, at); at += sizeof *entry) {
    if (entry->d_tag == DT_BIND_NOW || (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_BIND_NOW)) return true;
  }
  return false;
}

void findMissingImports(const ElfView& program, const NvidiaLibrary& library, const std::string& replacement,
                        ProgramNeeds& needs) {
  const auto works = exportsOf(replacement);
  std::vector<std::string_view> absent;
  for (const ElfView::Symbol& symbol : program.symbols(SHT_DYNSYM)) {
    if (symbol.isDefined() || nvidiaLibraryOf(symbol.name) != &library) continue;
    const auto exported = works.find(symbol.name);
    if (exported != works.end() && exported->second) continue;
    needs.missingFunctions.emplace_back(symbol.name);
    if (exported == works.end() && ELF64_ST_BIND(symbol.st_info) != STB_WEAK) absent.push_back(symbol.name);
  }
  if (!absent.empty() && bindsAtOnce(program))
    needs.problems.push_back(
        {format("the loader cannot bind {}, which Ferry's {} does not export", absent[0], library.name), "", true});
}

// A static runtime is linked whole, so its symbols do not say what is used. This scans the code for calls of them.
void findMissingCalls(const ElfView& program, const std::string& replacement, ProgramNeeds& needs) {
  constexpr std::string_view kCallAndJump = "\xe8\xe9";  // The x86 opcodes of call rel32 and jmp rel32.
  auto exports = exportsOf(replacement);
  std::map<uint64_t, std::string_view> refused;
  std::vector<ElfView::Symbol> callers;
  for (const ElfView::Symbol& symbol : program.symbols(SHT_SYMTAB)) {
    if (!symbol.isDefinedFunction() || symbol.name.starts_with("libcudart_static")) continue;
    auto exported = exports.find(symbol.name);
    if (exported == exports.end()) {
      callers.push_back(symbol);
    } else if (!exported->second) {
      refused[symbol.st_value] = symbol.name;
    }
  }
  for (const ElfView::Symbol& caller : callers) {
    std::string_view code = program.codeOf(caller);
    for (size_t at = 0; (at = code.find_first_of(kCallAndJump, at)) != code.npos;) {
      auto distance = valueAt<int32_t>(code, ++at);
      if (!distance) break;
      if (auto callee = refused.extract(caller.st_value + at + sizeof *distance + *distance)) {
        needs.missingFunctions.emplace_back(callee.mapped());
      }
    }
  }
}

std::set<std::string> versionsOf(const NvidiaLibrary& library) {
  std::set<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(installedPath("lib/ferry"))) {
    const std::string name = file.path().filename();
    if (!file.is_symlink() && nvidiaLibraryNamed(name) == &library) names.insert(name);
  }
  return names;
}

void judgeLibrary(const ElfFile& program, const std::string& name, const NvidiaLibrary& library, ProgramNeeds& needs) {
  const std::string replacement = replacementOf(name);
  if (!library.needsGpu) {
    needs.libraries.push_back({name, "NVIDIA's own works, since it needs no GPU"});
    needs.loadsModules |= library.name != "NVTX";
  } else if (!replacement.empty()) {
    needs.libraries.push_back({name, "replaced by Ferry"});
    findMissingImports(program.view(), library, replacement, needs);
  } else if (!library.functionPrefix.empty()) {
    needs.libraries.push_back({name, "not this version"});
    needs.problems.push_back({format("{}: Ferry has no {}", library.name, name),
                              format("Use a build that links one of these: {}.", join(versionsOf(library))),
                              library.stem == "cudart"});
  } else {
    needs.libraries.push_back({name, "not provided"});
    needs.problems.push_back({format("{}: Ferry has none, and NVIDIA's needs their driver", library.name)});
  }
}

// What its maker could do, or else its user.
std::string remedyFor(const std::string& path, std::string_view link) {
  return isInstalled(path) ? "Look for another package of it, or build it from source." : std::string(link);
}

void judgeOwnCudart(const std::string& path, const ElfFile& program, ProgramNeeds& needs) {
  using redirect::RuntimeCopy;
  // What cudaGetErrorString says of cudaErrorInsufficientDriver. It outlasts `strip`.
  constexpr std::string_view kRuntimeText = "CUDA driver version is insufficient for CUDA runtime version";
  if (auto copy = redirect::findRuntimeCopy(program.view())) {
    needs.cudart = copy->table == SHT_SYMTAB ? "static" : "shared";
    if (copy->version == RuntimeCopy::Version::Older) {
      needs.problems.push_back(
          {"a runtime that is older than CUDA 11", remedyFor(path, "Build it with CUDA 11 or later."), true});
    } else if (copy->table == SHT_SYMTAB) {
      const char* replacement = RuntimeCopy::kReplacements[static_cast<size_t>(copy->version)];
      findMissingCalls(program.view(), installedPath(format("lib/ferry/{}", replacement)), needs);
    }
  } else if (program.section(".rodata").find(kRuntimeText) != std::string_view::npos) {
    needs.cudart = "static, stripped";
    needs.problems.push_back(
        {"a static runtime with no symbol table, whose calls Ferry cannot redirect",
         remedyFor(path, "Link it with nvcc's -cudart shared, or use a copy that is not stripped."), true});
  }
}

void findStaticLibraries(const std::string& path, const ElfFile& program, ProgramNeeds& needs) {
  if (program.section(".nv_fatbin").empty() || needs.cudart == "none") return;
  for (const ElfView::Symbol& symbol : program.view().symbols(SHT_SYMTAB)) {
    const NvidiaLibrary* library = symbol.isDefinedFunction() ? nvidiaLibraryMarkedBy(symbol.name) : nullptr;
    if (!library) continue;
    needs.holdsNvidiasKernels = true;
    needs.problems.push_back(
        {format("{}: it is linked statically, and Ferry replaces only the shared library", library->name),
         remedyFor(path, "Link it with the shared library.")});
  }
}

bool importsModuleLoader(const ElfView& program) {
  return std::ranges::any_of(program.symbols(SHT_DYNSYM), [](const ElfView::Symbol& symbol) {
    return !symbol.isDefined() && (symbol.name.starts_with("cuModuleLoad") || symbol.name.starts_with("cuLibraryLoad"));
  });
}

}  // namespace

ProgramNeeds findNeeds(const std::string& path, std::string_view elfFile) {
  ElfFile program(elfFile);
  ProgramNeeds needs{.loadsModules = importsModuleLoader(program.view())};
  for (std::string_view name : program.view().dynamicStrings(DT_NEEDED)) {
    const NvidiaLibrary* library = nvidiaLibraryNamed(name);
    if (!library) continue;
    if (library->stem == "cudart") needs.cudart = "shared";
    judgeLibrary(program, std::string(name), *library, needs);
  }
  if (needs.cudart == "none") judgeOwnCudart(path, program, needs);
  findStaticLibraries(path, program, needs);
  if (!needs.missingFunctions.empty()) {
    needs.problems.push_back({.what = "it uses functions that Ferry lacks: " + join(needs.missingFunctions),
                              .remedy = "It works as long as it does not call them.",
                              .listsMissingFunctions = true});
  }
  return needs;
}

ProgramNeeds needsOfNvidiasFile(const std::string& path) {
  const MappedFile file(path);
  const ElfFile elf(file.bytes());
  ProgramNeeds needs;
  for (std::string_view name : elf.view().dynamicStrings(DT_SONAME)) {
    if (const NvidiaLibrary* library = nvidiaLibraryNamed(name)) judgeLibrary(elf, std::string(name), *library, needs);
  }
  for (Problem& problem : needs.problems) problem.isFatal = true;
  return needs;
}

}  // namespace ferry::cli
