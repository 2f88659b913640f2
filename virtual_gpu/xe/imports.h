#pragma once

#include <span>
#include <string_view>

namespace xe {

struct Import {
  std::string_view name;
  void* replacement;
};

// Rewrites the global offset table of one loaded library, so that its calls of these functions, and no other
// library's, go to their replacements. Throws a Fault if it lacks one of them.
void rebindImports(void* library, std::span<const Import> imports);

}  // namespace xe
