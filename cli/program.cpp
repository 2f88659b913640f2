#include "cli/program.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "abi/refusals.h"
#include "libraries/redirect/runtime_copy.h"
#include "support/elf_file.h"
#include "support/files.h"
#include "support/format.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace ferry::cli {
namespace {

namespace fs = std::filesystem;

struct NvidiaLibrary {
  std::string_view stem;            // Of libSTEM.so.N, and of its parts, libSTEM_*.so.N.
  std::string_view functionPrefix;  // Only for those that Ferry replaces.
  bool needsGpu = true;
};

constexpr NvidiaLibrary kNvidiaLibraries[] = {{"cuda", "cu"},
                                              {"cudart", "cuda"},
                                              {"cublas", "cublas"},
                                              {"cublasLt", "cublasLt"},
                                              {"cudnn", "cudnn"},
                                              {"nvidia-ml", "nvml"},
                                              {"nvrtc", "", false},
                                              {"nvJitLink", "", false},
                                              {"nvvm", "", false},
                                              {"nvfatbin", "", false},
                                              {"nvToolsExt", "", false},
                                              {"cudss"},
                                              {"cufft", "cufft"},
                                              {"cufftw"},
                                              {"cufile"},
                                              {"cupti"},
                                              {"curand", "curand"},
                                              {"cusolver", "cusolver"},
                                              {"cusolverMg"},
                                              {"cusparse", "cusparse"},
                                              {"cusparseLt"},
                                              {"cutensor"},
                                              {"nccl"},
                                              {"nppc"},
                                              {"nvcuvid"},
                                              {"nvidia-encode"},
                                              {"nvinfer"},
                                              {"nvjpeg"},
                                              {"nvoptix"},
                                              {"nvshmem"}};

constexpr const char* kSystemLibraryFolders[] = {"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64",
                                                 "/usr/lib"};

constexpr const char* kRebuildWithNewerCuda = "Rebuild it with CUDA 12 or 13.";

const NvidiaLibrary* nvidiaLibraryNamed(std::string_view fileName) {
  std::string_view stem = fileName.substr(0, fileName.find_first_of("._"));
  auto found = std::ranges::find_if(kNvidiaLibraries, [&](const auto& it) { return stem == format("lib{}", it.stem); });
  return found == std::end(kNvidiaLibraries) ? nullptr : found;
}

void addFolders(std::vector<fs::path>& folders, std::string_view list, const fs::path& origin = {}) {
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(':', start), list.size());
    std::string folder(list.substr(start, end - start));
    for (std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(token)) folder.replace(0, token.size(), origin);
    }
    folders.emplace_back(folder);
  }
}

void addFoldersOfVariable(std::vector<fs::path>& folders, const char* variable) {
  if (const char* list = std::getenv(variable)) addFolders(folders, list);
}

// ld.so skips 32-bit libraries, and a library path often lists a folder of them.
bool is32Bit(const fs::path& path) { return MappedFile(path).bytes().starts_with(ELFMAG "\1"); }

std::optional<fs::path> findIn(const std::vector<fs::path>& folders, std::string_view name) {
  for (const fs::path& folder : folders) {
    fs::path path = folder / name;
    if (std::error_code absent; fs::is_regular_file(path, absent) && !is32Bit(path)) return path.lexically_normal();
  }
  return std::nullopt;
}

// ldconfig's cache names the libraries in the system's other folders. Its paths are strings that end with a NUL.
void addFoldersFromLoaderCache(std::vector<fs::path>& folders, std::string_view name) {
  constexpr const char* kCache = "/etc/ld.so.cache";
  if (access(kCache, R_OK) != 0) return;
  MappedFile file(kCache);
  std::string_view cache = file.bytes();
  std::string ending = format("/{}", name) + '\0';
  for (size_t at = cache.find(ending); at != cache.npos; at = cache.find(ending, at + 1)) {
    size_t start = cache.rfind('\0', at) + 1;
    folders.emplace_back(cache.substr(start, at - start));
  }
}

// Searches as ld.so does, without running any of the program's code as ldd may.
void addLibraries(const fs::path& path, std::vector<fs::path> rpath, std::set<std::string, std::less<>>& seen,
                  ProgramFiles& files) {
  MappedFile file(path);
  if (!ElfFile::matches(file.bytes())) return;
  ElfView elf = ElfFile(file.bytes()).view();
  fs::path origin = fs::weakly_canonical(path).parent_path();
  for (std::string_view list : elf.dynamicStrings(DT_RPATH)) addFolders(rpath, list, origin);
  std::vector<fs::path> folders = rpath;
  addFoldersOfVariable(folders, "LD_LIBRARY_PATH");
  for (std::string_view list : elf.dynamicStrings(DT_RUNPATH)) addFolders(folders, list, origin);
  folders.insert(folders.end(), std::begin(kSystemLibraryFolders), std::end(kSystemLibraryFolders));

  for (std::string_view name : elf.dynamicStrings(DT_NEEDED)) {
    if (isNvidiaLibrary(name) || !seen.emplace(name).second) continue;
    std::vector<fs::path> searched = name.find('/') == name.npos ? folders : std::vector<fs::path>{"."};
    if (!findIn(searched, name)) addFoldersFromLoaderCache(searched, name);
    if (auto library = findIn(searched, name)) {
      files.found.push_back(*library);
      addLibraries(*library, rpath, seen, files);
    } else {
      files.problems.push_back(
          {format("{}, which {} needs, was not found, so it was not inspected", name, path.string()),
           "Install it, or add its folder to LD_LIBRARY_PATH."});
    }
  }
}

// cudaMalloc and __cudaPushCallConfiguration have the prefix "cuda"; neither has "cu".
bool hasApiPrefix(std::string_view function, std::string_view prefix) {
  if (function.starts_with("__")) function.remove_prefix(2);
  return function.starts_with(prefix) && function.size() > prefix.size() &&
         std::isupper(static_cast<unsigned char>(function[prefix.size()]));
}

// The longest of the libraries' prefixes that a function has: cublasLtMatmul is not cuBLAS's.
std::string_view apiPrefixOf(std::string_view function) {
  std::string_view longest;
  for (const NvidiaLibrary& library : kNvidiaLibraries) {
    if (library.functionPrefix.size() > longest.size() && hasApiPrefix(function, library.functionPrefix))
      longest = library.functionPrefix;
  }
  return longest;
}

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

void findMissingImports(const ElfView& program, std::string_view prefix, const std::string& replacement,
                        ProgramNeeds& needs) {
  auto works = exportsOf(replacement);
  for (const ElfView::Symbol& symbol : program.symbols(SHT_DYNSYM)) {
    if (!symbol.isDefined() && apiPrefixOf(symbol.name) == prefix && !works[std::string(symbol.name)]) {
      needs.missingFunctions.emplace_back(symbol.name);
    }
  }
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

void judgeLibrary(const ElfFile& program, const std::string& name, const NvidiaLibrary& library, ProgramNeeds& needs) {
  std::string replacement = installedPath("lib/ferry/" + name);
  if (!library.needsGpu) {
    needs.libraries.push_back({name, "NVIDIA's own works, since it needs no GPU"});
  } else if (fs::exists(replacement)) {
    needs.libraries.push_back({name, "replaced by Ferry"});
    findMissingImports(program.view(), library.functionPrefix, replacement, needs);
  } else if (!library.functionPrefix.empty()) {
    needs.libraries.push_back({name, "not this version"});
    needs.problems.push_back({format("Ferry does not have this version of {}", name), kRebuildWithNewerCuda});
  } else {
    needs.libraries.push_back({name, "not provided"});
    needs.problems.push_back({format("Ferry has no replacement for {}, and NVIDIA's needs their driver", name),
                              "Turn off the feature that uses it, or use a build without it."});
  }
}

void judgeOwnCudart(const ElfFile& program, ProgramNeeds& needs) {
  using enum redirect::RuntimeCopy::Version;
  // What cudaGetErrorString says of cudaErrorInsufficientDriver. It outlasts `strip`.
  constexpr std::string_view kRuntimeText = "CUDA driver version is insufficient for CUDA runtime version";
  if (auto copy = redirect::findRuntimeCopy(program.view())) {
    needs.cudart = copy->table == SHT_SYMTAB ? "static" : "shared";
    if (copy->version == Older) {
      needs.problems.push_back({"its cudart is older than CUDA 12", kRebuildWithNewerCuda});
    } else if (copy->table == SHT_SYMTAB) {
      std::string replacement = installedPath(format("lib/ferry/libcudart.so.{}", copy->version == Cuda12 ? 12 : 13));
      findMissingCalls(program.view(), replacement, needs);
    }
  } else if (program.section(".rodata").find(kRuntimeText) != std::string_view::npos) {
    needs.cudart = "static, stripped";
    needs.problems.push_back({"it has a static cudart and no symbol table, so Ferry cannot redirect its CUDA calls",
                              "Link it with nvcc's -cudart shared, or use a copy that is not stripped."});
  }
}

}  // namespace

std::string findProgram(const std::string& name) {
  if (std::error_code absent; name.find('/') != name.npos || fs::exists(name, absent)) return name;
  std::vector<fs::path> folders;
  addFoldersOfVariable(folders, "PATH");
  return findIn(folders, name).value_or(name);
}

ProgramFiles programAndLibraries(const std::string& path) {
  ProgramFiles files{.found = {path}};
  std::set<std::string, std::less<>> seen;
  // A pipe can be read only once.
  if (std::error_code absent; fs::is_regular_file(path, absent)) addLibraries(path, {}, seen, files);
  return files;
}

bool isNvidiaLibrary(std::string_view fileName) { return nvidiaLibraryNamed(fileName); }

ProgramNeeds findNeeds(std::string_view elfFile) {
  ElfFile program(elfFile);
  ProgramNeeds needs{.cudart = "none"};
  for (std::string_view name : program.view().dynamicStrings(DT_NEEDED)) {
    const NvidiaLibrary* library = nvidiaLibraryNamed(name);
    if (!library) continue;
    if (library->stem == "cudart") needs.cudart = "shared";
    judgeLibrary(program, std::string(name), *library, needs);
  }
  if (needs.cudart == "none") judgeOwnCudart(program, needs);
  if (!needs.missingFunctions.empty()) {
    needs.problems.push_back({"it uses functions that Ferry lacks: " + join(needs.missingFunctions),
                              "It works as long as it does not call them; turn off the features that do."});
  }
  return needs;
}

}  // namespace ferry::cli
