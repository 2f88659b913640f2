#pragma once

#include <algorithm>
#include <climits>
#include <cstdio>
#include <string_view>

namespace ferry::redirect {

struct Path {
  char text[PATH_MAX];
};

// The name by which NVIDIA links one of its libraries: libcublas.so.12, for libcublas.so.12.1.3.1 and for the
// libcublas-1a2b3c4d.so.12 of a Python wheel.
inline Path sonameOf(std::string_view file) {
  constexpr size_t kHashDigits = 8;
  const size_t suffix = std::min(file.find(".so"), file.size());
  std::string_view stem(file.data(), suffix), version(file.data() + suffix, file.size() - suffix);
  if (const size_t dash = stem.find_last_not_of("0123456789abcdef");
      dash != stem.npos && stem[dash] == '-' && stem.size() - dash - 1 == kHashDigits)
    stem.remove_suffix(stem.size() - dash);
  version = {version.data(), std::min(version.find('.', sizeof ".so"), version.size())};
  if (stem == "libcudart" && version == ".so.11") version = ".so.11.0";
  Path soname;
  std::snprintf(soname.text, sizeof soname.text, "%.*s%.*s", static_cast<int>(stem.size()), stem.data(),
                static_cast<int>(version.size()), version.data());
  return soname;
}

// If `request`, a name or path given to the dynamic loader, asks for a library that Ferry has, finds Ferry's.
bool findReplacement(const char* request, Path& replacement);

}  // namespace ferry::redirect
