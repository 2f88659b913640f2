#include "support/files.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "support/error.h"

namespace ferry {
namespace {

using File = std::unique_ptr<FILE, decltype([](FILE* file) { std::fclose(file); })>;

[[noreturn]] void failOn(const char* verb, const std::string& path) {
  int code = errno;
  fail(code == ENOENT ? Failure::FileNotFound : Failure::System, "cannot {} {}: {}", verb, path, std::strerror(code));
}

// The nearest folder above this code's own file that holds lib/ferry.
std::string findInstallation() {
  namespace fs = std::filesystem;
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&findInstallation), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code ignored;
  fs::path self = fs::canonical(object && *object->l_name ? object->l_name : "/proc/self/exe", ignored);
  for (fs::path folder = self.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::is_directory(folder / "lib/ferry", ignored)) return folder;
  }
  return self.parent_path();
}

// Found while loading: the library's path may be relative to a working directory that the application then leaves.
const std::string& installation = *new std::string(findInstallation());

}  // namespace

std::string readFile(const std::string& path) try {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) failOn("read", path);
  std::string contents;
  std::error_code notRegular;
  if (auto size = std::filesystem::file_size(path, notRegular); !notRegular) contents.reserve(size);
  char buffer[1 << 14];
  while (size_t count = std::fread(buffer, 1, sizeof buffer, file.get())) contents.append(buffer, count);
  if (std::ferror(file.get())) failOn("read", path);
  return contents;
} catch (const std::bad_alloc&) {
  fail(Failure::OutOfMemory, "cannot read {}: it is larger than the memory that this process may use", path);
}

void writeFile(const std::string& path, std::string_view contents) {
  File file(std::fopen(path.c_str(), "wbe"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get())) {
    failOn("write", path);
  }
}

std::string installedPath(std::string_view relative) { return format("{}/{}", installation, relative); }

}  // namespace ferry
