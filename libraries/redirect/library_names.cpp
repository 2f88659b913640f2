#include "libraries/redirect/library_names.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace ferry::redirect {
namespace {

const char* fileName(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Ferry's libraries lie beside this one.
bool findBeside(std::string_view name, Path& path) {
  Dl_info self;
  if (!dladdr(reinterpret_cast<void*>(&findBeside), &self)) return false;
  int folderLength = static_cast<int>(fileName(self.dli_fname) - self.dli_fname);
  std::snprintf(path.text, sizeof path.text, "%.*s%.*s", folderLength, self.dli_fname, static_cast<int>(name.size()),
                name.data());
  return access(path.text, R_OK) == 0;
}

}  // namespace

bool findReplacement(const char* request, Path& replacement) {
  std::string_view name = fileName(request);
  if (!name.starts_with("libcu") && !name.starts_with("libnvidia-")) return false;
  // The link libcudart.so in some toolkit means that toolkit's version, not Ferry's newest.
  Path target;
  if (name.data() != request && name.ends_with(".so") && realpath(request, target.text)) name = fileName(target.text);
  return findBeside(sonameOf(name).text, replacement);
}

}  // namespace ferry::redirect
