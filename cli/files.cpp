#include "cli/files.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "cli/nvidia_files.h"
#include "support/descriptor.h"
#include "support/elf_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/spawn.h"

namespace ferry::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSystemLibraryFolders[] = {"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64",
                                                 "/usr/lib"};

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
class LibrarySearch {
 public:
  // In a collection, a library may count on another's having been loaded before it.
  void offer(const fs::path& file) { offered_.insert(file.filename()); }

  void add(const fs::path& path, std::vector<fs::path> rpath = {}) {
    if (!seen_.insert(fs::weakly_canonical(path)).second) return;
    files.found.push_back(path);
    // A pipe can be read only once.
    if (std::error_code absent; !fs::is_regular_file(path, absent)) return;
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
      if (loaded_.contains(name) || !replacementOf(name).empty()) continue;
      std::vector<fs::path> searched = name.find('/') == name.npos ? folders : std::vector<fs::path>{"."};
      if (!findIn(searched, name)) addFoldersFromLoaderCache(searched, name);
      if (auto library = findIn(searched, name)) {
        loaded_.emplace(name);
        if (!nvidiaLibraryNamed(name)) add(*library, rpath);
      } else if (!offered_.contains(name)) {
        files.missing.push_back({std::string(name), path});
      }
    }
  }

  ProgramFiles files;

 private:
  std::set<fs::path> seen_;
  std::set<std::string, std::less<>> loaded_, offered_;
};

// A conda environment may hold Ferry too.
bool isFerrys(const fs::path& path) {
  const std::string& name = path.native();
  return name.ends_with("/bin/ferry") || name.find("/lib/ferry/") != name.npos ||
         name.find("/libexec/ferry/") != name.npos;
}

// In a folder, a file of another kind is no mistake of the user's. Nor is an object or an archive, which cannot run.
bool mayUseCuda(const fs::path& path) try {
  if (isNvidiasFile(path) || isFerrys(path)) return false;
  if (const fs::path kind = path.extension(); kind == ".ptx" || kind == ".fatbin" || kind == ".cubin") return true;
  const MappedFile file(path);
  if (!ElfFile::matches(file.bytes()) || ElfFile(file.bytes()).machine() != EM_X86_64) return false;
  return valueAt<Elf64_Ehdr>(file.bytes())->e_type != ET_REL;
} catch (const Error&) {
  return false;
}

ProgramFiles filesIn(const std::vector<std::string>& places) {
  std::vector<fs::path> paths;
  for (const std::string& place : places) {
    if (!fs::is_directory(place)) {
      paths.emplace_back(place);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(place, fs::directory_options::skip_permission_denied)) {
      if (std::error_code unreadable; entry.is_regular_file(unreadable)) paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  LibrarySearch search;
  for (const fs::path& path : paths) search.offer(path);
  for (const fs::path& path : paths) {
    if (mayUseCuda(path)) search.add(path);
  }
  search.files.collection = fs::is_directory(places[0]) ? places[0] : fs::path(places[0]).parent_path().native();
  return search.files;
}

// It finds a package by the name that is imported or the one that is installed, and imports nothing of it.
constexpr char kFindPackage[] = R"(
import sys
sys.path = list(filter(None, sys.path))  # The current folder's files must not stand in for these.
import importlib.metadata, importlib.util
spec = importlib.util.find_spec(sys.argv[1]) if sys.argv[1].isidentifier() else None
places = list(spec.submodule_search_locations or [spec.origin]) if spec else []
for package in importlib.metadata.distributions(name=sys.argv[1]):
    places += [file.locate() for file in package.files or []]
print(*places, sep="\n")
)";

std::vector<std::string> linesOf(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Of the Python that is first on PATH.
std::vector<std::string> placesOfPackage(const std::string& name) {
  const Descriptor answer(memfd_create("ferry-package", MFD_CLOEXEC));
  spawnHidden({{findProgram("python3"), "-c", kFindPackage, name}, {-1, answer.get(), -1}, environ, true});
  std::vector<std::string> places = linesOf(format("/proc/self/fd/{}", answer.get()));
  std::erase_if(places, [](const std::string& place) { return !fs::exists(place); });
  return places;
}

// conda, mamba and micromamba all list their environments in one file.
std::vector<std::string> placesOfEnvironment(const std::string& name) {
  const char* home = std::getenv("HOME");
  for (const std::string& prefix : linesOf(format("{}/.conda/environments.txt", home ? home : ""))) {
    if (fs::path(prefix).filename() == name && fs::exists(prefix)) return {prefix};
  }
  return {};
}

bool isScript(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && (path.extension() == ".py" || MappedFile(path).bytes().starts_with("#!"));
}

}  // namespace

std::string findProgram(const std::string& name) {
  if (std::error_code absent; name.find('/') != name.npos || fs::exists(name, absent)) return name;
  std::vector<fs::path> folders;
  addFoldersOfVariable(folders, "PATH");
  return findIn(folders, name).value_or(name);
}

ProgramFiles programAndLibraries(const std::string& path) {
  LibrarySearch search;
  search.add(path);
  return search.files;
}

ProgramFiles filesNamedBy(const std::string& name) {
  if (fs::is_directory(name)) return filesIn({name});
  // A package's command on PATH is often a script of the same name.
  const std::string program = findProgram(name);
  const bool isPath = name.find('/') != name.npos || fs::exists(name), isFound = isPath || program != name;
  if (isFound && !isScript(program)) return programAndLibraries(program);
  for (auto* placesOf : {placesOfPackage, placesOfEnvironment}) {
    if (const auto places = isPath ? std::vector<std::string>() : placesOf(name); !places.empty())
      return filesIn(places);
  }
  if (isFound)
    fail(Failure::InvalidImage, "{} is a script. Name the program, the Python package or the folder that it uses",
         program);
  fail(Failure::FileNotFound, "there is no file, program, Python package or conda environment named {}", name);
}

bool isInstalled(const std::string& path) {
  const fs::path file = fs::weakly_canonical(path);
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "site-packages" || folder.filename() == "dist-packages" ||
        fs::exists(folder / "conda-meta"))
      return true;
  }
  return file.native().starts_with("/usr/") && !file.native().starts_with("/usr/local/");
}

}  // namespace ferry::cli
