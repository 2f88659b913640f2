// NVIDIA's own libraries and tools, by their names. Nobody can rebuild those, so they are never inspected.
#pragma once

#include <string>
#include <string_view>

namespace ferry::cli {

struct NvidiaLibrary {
  std::string_view stem;            // Of libSTEM.so.N. With a * at its end, the start of several.
  std::string_view name;            // As a user knows it.
  std::string_view functionPrefix;  // Only for those that Ferry replaces.
  std::string_view marker;          // A function that shows a static copy of it.
  bool needsGpu = true;
};

// Null for another file.
const NvidiaLibrary* nvidiaLibraryNamed(std::string_view fileName);
const NvidiaLibrary* nvidiaLibraryMarkedBy(std::string_view function);
// Of those that Ferry replaces, the one that a function belongs to.
const NvidiaLibrary* nvidiaLibraryOf(std::string_view function);

bool isNvidiasFile(const std::string& path);
// The path of what the loader gets in place of a library, or nothing.
std::string replacementOf(std::string_view fileName);

// What a function that Ferry lacks is for, as in "sharing with OpenGL".
std::string featureOf(std::string_view function);

}  // namespace ferry::cli
