#pragma once

#include <cstdio>
#include <cstdlib>

namespace ferry::redirect {

// The program's, as the kernel passed them. The loader has dropped its own if it was run as a command.
inline char** originalArguments() {
  FILE* file = std::fopen("/proc/self/cmdline", "re");
  char** words = nullptr;
  for (size_t count = 0, capacity = 0; file; ++count) {
    words = static_cast<char**>(std::realloc(words, (count + 1) * sizeof *words));
    if (!words) break;
    words[count] = nullptr;
    if (getdelim(&words[count], &capacity, '\0', file) > 0) continue;
    words[count] = nullptr;
    break;
  }
  if (file) std::fclose(file);
  return words;
}

}  // namespace ferry::redirect
